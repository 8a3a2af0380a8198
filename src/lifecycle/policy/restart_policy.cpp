#include "lifecycle/policy/restart_policy.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "diagnosis/repetition.h"
#include "lifecycle/policy/advance.h"
#include "lifecycle/policy/divergence.h"
#include "lifecycle/policy/fallback.h"
#include "lifecycle/policy/shared_memory.h"

namespace trainingjob {
namespace {

constexpr int kUsualRestartsWithoutProgress = 3;
constexpr Seconds kUsualPatience = 1h;
// Long enough for the pods to be given up, and short enough to be training within a minute of an outage's end.
constexpr Duration kLongestPatientBackoff = 35s;

// The record of a job, or of a replica with a count of its own, at a failure.
struct Standing {
  Advance advance = Advance::None;
  RestartStreak streak;
  int restartsSpent = 0;      // leaves out those that followed a preemption
  bool remedied = false;      // the restart will differ, by its pod or its /dev/shm
  bool wholeGroup = false;    // restarts, and so could start from another checkpoint
  bool gotFurther = false;    // than any attempt before, if only by some steps
  bool ranHealthily = false;  // for long enough to have seen the end of any outage before it
  bool diedStarting = false;
  bool inKeptPods = false;
};

RestartVerdict refuse(std::string reason, const std::string& advice, const Failure& failure) {
  return {.outcome = failure.replica.trains() ? RestartVerdict::Outcome::FailJob : RestartVerdict::Outcome::Abandon,
          .reason = std::move(reason),
          .message = fmt::format("{}. {}", advice, describe(failure))};
}

std::string adviceOn(const Spec& spec, const Status& status, const Failure& failure) {
  const Role role = failure.replica.role;
  switch (failure.cause) {
    case Cause::SharedMemory: return sharedMemoryAdvice(spec, status, role);
    case Cause::OutOfMemory:
      return fmt::format("Raise the memory limit of the {} role, or make the script use less", nameOf(role));
    case Cause::DeviceOutOfMemory: return "Use a smaller batch or model, or GPUs with more memory";
    case Cause::Permanent:
      if (!failure.crashed)
        return spec.setup.empty() ? "Fix the pod's template, or raise the limit that it exceeded"
                                  : "Fix spec.setup or the pod's template";
      [[fallthrough]];
    default: return "Fix the script, its input or its permissions, since restarts do not get past this error";
  }
}

// What comparing a failure with the one before has shown.
struct Repetition {
  std::optional<LastError> lastError;  // to compare the next one with
  bool repeated = false;
  Remedy remedy = Remedy::None;
};

Repetition compareWithLast(const Status& status, const Failure& failure, const Standing& standing) {
  const auto& last = standing.streak.lastError;
  if (!tendsToRecur(failure.cause) && failure.cause != Cause::Unknown) return {last};
  LastError error{.fingerprint = errorFingerprint(failure.cause, failure.message), .node = failure.node};
  if (standing.wholeGroup && diedLoading(status, failure)) error.whileLoading = status.records.attempt.run.resumeFrom;
  if (!last || last->fingerprint != error.fingerprint || standing.gotFurther) return {error};

  error.nodeChanged = last->nodeChanged;
  if (failure.cause == Cause::Unknown && !error.nodeChanged && !error.node.empty() && error.node == last->node) {
    error.nodeChanged = true;
    return {error, true, Remedy::OtherNode};
  }
  if (standing.remedied || (standing.diedStarting && standing.inKeptPods)) return {error, true};
  const bool twiceOnOneSave = error.whileLoading == last->whileLoading;
  const bool hasOther = !error.whileLoading.empty() && (canReturn(status) || (twiceOnOneSave && canFallBack(status)));
  return {error, true, hasOther ? Remedy::OtherCheckpoint : Remedy::None};
}

// Whether restarts are known not to help, with no need for a limit to run out.
bool isHopeless(const Failure& failure, Advance advance, bool repeated) {
  if (failure.rule || advance == Advance::NewerCheckpoint) return false;
  return failure.cause == Cause::SharedMemory || cannotPass(failure.cause, failure.exitCode, failure.message) ||
         (repeated && tendsToRecur(failure.cause));
}

// Counts a restart that follows no progress. Returns what to raise, if it is one too many.
std::optional<std::string> spendWithoutProgress(const RecoverySpec& limits, const Failure& failure,
                                                const Standing& standing, RestartVerdict& verdict) {
  RestartStreak& streak = verdict.streak;
  const auto& ownLimit = limits.maxRestartsWithoutProgress;
  if (standing.gotFurther || standing.ranHealthily) {
    streak.passing = 0;
    streak.passingSince.reset();
  }
  // Long runs that never get further are no outage, and must come to an end too.
  if (failure.cause == Cause::Transient && (standing.gotFurther || !standing.ranHealthily)) {
    if (!streak.passingSince) streak.passingSince = failure.time;
    const Seconds patience = limits.patience.value_or(kUsualPatience);
    // By default there are always a few tries, however long each has waited for its nodes.
    const bool applies = limits.patience || (!ownLimit && streak.passing >= kUsualRestartsWithoutProgress);
    if (applies && failure.time - *streak.passingSince >= patience)
      return fmt::format("patienceSeconds from {}", patience.count());
    if (!ownLimit) {
      ++streak.passing;
      return std::nullopt;
    }
  }
  const int limit = ownLimit.value_or(kUsualRestartsWithoutProgress);
  if (streak.withoutProgress++ < limit || (verdict.remedy == Remedy::OtherNode && !ownLimit)) return std::nullopt;
  return fmt::format("maxRestartsWithoutProgress from {}", limit);
}

Duration delayAfter(const Failure& failure, RestartStreak& streak) {
  const Duration delay = backOff(streak.backoffLevel);
  // An outage's many tries do not lengthen the wait after another kind of failure.
  if (failure.cause == Cause::Transient && delay >= kLongestPatientBackoff) return kLongestPatientBackoff;
  ++streak.backoffLevel;
  return delay;
}

// No image can bring these about.
bool namesDamage(const std::string& error) {
  static const RE2 kDamage(R"(ECC|(?i:uncorrectable)|\bXid\b|off the bus|GPU is lost|GpuIsLost|GPU requires)");
  return RE2::PartialMatch(error, kDamage);
}

// Returns the end of a job for a failure that no limit need be asked about.
std::optional<RestartVerdict> refuseAtOnce(const Spec& spec, const Status& status, const Failure& failure) {
  if (failure.rule && failure.rule->action == Action::Fail) {
    return refuse(
        "FailRule",
        fmt::format("Fix the failure, or change spec.recovery.rules[{}], which says Fail", failure.rule->index),
        failure);
  }
  if (failure.cause == Cause::Diverged &&
      (spec.recovery.onDivergence == OnDivergence::Fail || divergedThereBefore(status))) {
    return refuse("Diverged",
                  "Lower the learning rate or mend the data, and rerun the job from " +
                      (status.checkpoint ? status.checkpoint->path : "the start"),
                  failure);
  }
  if (failure.cause == Cause::Stalled && status.records.recovery.stallsAtTheEnd >= 2) {
    return refuse("HungAfterTraining",
                  fmt::format("Training was complete{}. The script hung twice after that",
                              status.checkpoint ? ", and its last save is " + status.checkpoint->path : ""),
                  failure);
  }
  // A job that has trained before may merely have met two broken nodes, and is left to the limits.
  const bool hasTrained = status.progress.highestStep > 0 || (status.checkpoint && status.checkpoint->attempt > 0);
  // The nodes that are free are often the broken ones.
  if (hasTrained || namesDamage(failure.message) || !failsOnEveryNode(status, failure)) return std::nullopt;
  RestartVerdict verdict = refuse(
      "FailsOnEveryNode",
      "Check that the image's CUDA libraries fit the nodes' driver, since two nodes gave this error before any step",
      failure);
  verdict.clearsNodes = true;
  return verdict;
}

RestartVerdict judge(const Spec& spec, const Status& status, const Failure& failure, Standing standing) {
  if (auto refusal = refuseAtOnce(spec, status, failure)) return *refusal;
  if (standing.advance != Advance::None) standing.streak = {};
  const Repetition repetition = compareWithLast(status, failure, standing);
  // These try something new and can do so only so often, so they need no limit of their own.
  const bool remedied =
      standing.remedied || repetition.remedy == Remedy::OtherCheckpoint ||
      (failure.cause == Cause::SharedMemory && largerSharedMemory(spec, status, failure.replica.role));
  const auto refuseForItsCause = [&] {
    return refuse(nameOf(failure.cause), adviceOn(spec, status, failure), failure);
  };
  // Such a failure is counted like any other, but is never the job's last.
  const bool podsAreSuspect = standing.diedStarting && standing.inKeptPods;
  if (!remedied && !podsAreSuspect && isHopeless(failure, standing.advance, repetition.repeated))
    return refuseForItsCause();

  // Where a limit denies a likely bug its second try, the bug is still what there is to fix.
  const auto refuseByLimit = [&](const char* reason, const std::string& limit) {
    if (!remedied && isHopeless(failure, standing.advance, /*repeated=*/true)) return refuseForItsCause();
    RestartVerdict refusal = refuse(reason, "Fix the failure, or raise spec.recovery." + limit, failure);
    refusal.clearsNodes = failsOnEveryNode(status, failure);
    return refusal;
  };
  RestartVerdict verdict{
      .outcome = RestartVerdict::Outcome::Restart, .streak = standing.streak, .remedy = repetition.remedy};
  verdict.streak.lastError = repetition.lastError;
  if (failure.cause != Cause::Preempted) {
    if (const auto most = spec.recovery.maxRestarts; most && standing.restartsSpent >= *most)
      return refuseByLimit("RestartLimitReached", fmt::format("maxRestarts from {}", *most));
    verdict.isLastAllowed = standing.restartsSpent + 1 == spec.recovery.maxRestarts;
    if (standing.advance == Advance::None && !remedied) {
      const auto limit = spendWithoutProgress(spec.recovery, failure, standing, verdict);
      if (limit && !podsAreSuspect) return refuseByLimit("NoProgress", *limit);
    }
  }
  // A failure that other pods may mend is no reason to wait for them. If they fail too, the back-off goes on.
  if (!standing.remedied && !podsAreSuspect) verdict.delay = delayAfter(failure, verdict.streak);
  // The try that may end the job runs in new pods, so that it proves something.
  const int limit = spec.recovery.maxRestartsWithoutProgress.value_or(kUsualRestartsWithoutProgress);
  const bool isLastTry = tendsToRecur(failure.cause) || verdict.streak.withoutProgress >= limit;
  verdict.needsNewPods = podsAreSuspect || (standing.diedStarting && isLastTry);
  return verdict;
}

}  // namespace

RestartVerdict judgeJob(const Spec& spec, const Status& status, const Failure& failure) {
  int spent = 0;
  for (const auto& [cause, count] : status.records.recovery.restartsByCause)
    spent += cause == Cause::Preempted ? 0 : count;
  const Run& run = status.records.attempt.run;
  const Time lastMove = status.progress.lastProgressTime.value_or(Time());
  return judge(spec, status, failure,
               {.advance = advanceOf(status, failure.time),
                .streak = status.records.recovery.streak,
                .restartsSpent = spent,
                .wholeGroup = true,
                .gotFurther = run.highestStepBefore && status.progress.highestStep > run.highestStepBefore,
                .ranHealthily = run.firstStepTime && lastMove - *run.firstStepTime >= kLongestStart,
                .diedStarting = diedStarting(status, failure),
                .inKeptPods = !status.records.attempt.pods.kept.empty()});
}

RestartVerdict judgeStoppedAttempt(const Spec& spec, const Status& status, const Failure& failure) {
  RestartVerdict verdict = judgeJob(spec, status, failure);
  if (verdict.outcome != RestartVerdict::Outcome::Abandon) return verdict;
  verdict = judgeJob(spec, status, {.replica = failure.replica, .cause = Cause::Preempted, .time = failure.time});
  // Counted all the same, so that the replica is abandoned in the end.
  if (advanceOf(status, failure.time) == Advance::None) ++verdict.streak.withoutProgress;
  return verdict;
}

RestartVerdict judgeReplica(const Spec& spec, const Status& status, const Failure& failure, bool remedied, Time now) {
  const Replacement* known = status.records.attempt.replacementOf(failure.replica);
  const Replacement last = known != nullptr ? *known : Replacement{};
  return judge(
      spec, status, failure,
      {advanceOfReplica(status, failure.replica, last, now), last.streak, last.count - last.preempted, remedied});
}

std::string describe(const Failure& failure) {
  const std::string exit = failure.exitCode ? fmt::format(", exit code {}", *failure.exitCode) : "";
  return fmt::format("{} failed ({}{}): {}{}", failure.replica.name(), nameOf(failure.cause), exit, failure.message,
                     failure.place.empty() ? "" : ", in " + failure.place);
}

}  // namespace trainingjob
