#include "lifecycle/policy/stalls.h"

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle/policy/blame.h"
#include "lifecycle/policy/deadlocks.h"

namespace trainingjob {
namespace {

// A hung collective spins, so it looks like a long computation.
constexpr Duration kSpinningAfter = 4 * kLongRun;
constexpr int kTimesLongestPause = 10;
constexpr Duration kFullSharedMemoryAfter = kLongestOutage / 2;

// The most telling first.
enum class Sign { StoppedProcess, Unheard, Error, Idle, None };

// In a hang every rank waits, so the one to name is the one that differs.
const Trainer& likeliestCulprit(const std::vector<Trainer>& trainers) {
  return *std::ranges::min_element(trainers, {}, [](const Trainer& trainer) {
    const Vitals* vitals = trainer.vitals;
    if (vitals == nullptr) return trainer.member->pod->supervised ? Sign::Unheard : Sign::None;
    if (vitals->stoppedProcess) return Sign::StoppedProcess;
    if (!vitals->lastError.empty()) return Sign::Error;
    return vitals->idle > 0s ? Sign::Idle : Sign::None;
  });
}

std::string evidenceOn(const Trainer& trainer) {
  const Vitals* vitals = trainer.vitals;
  const std::string name = trainer.member->name();
  if (trainer.quietFor > 0s) return "; " + name + " has stopped reporting and writing to its log, as if frozen";
  if (vitals == nullptr) return trainer.member->pod->supervised ? "; " + name + " has stopped reporting" : "";
  return fmt::format("; {} {}has been silent for {}, uses {:.2f} cores, and has filled {:.0f}% of its /dev/shm{}", name,
                     vitals->stoppedProcess ? "has a stopped process, " : "", formatDuration(vitals->silent),
                     vitals->cpuCores, 100 * vitals->sharedMemory.ratio(),
                     vitals->lastError.empty() ? "" : "; its last error was " + vitals->lastError);
}

bool hungByDefault(const Situation& s, const Stillness& still) {
  const Duration spinning = std::max<Duration>(kSpinningAfter, kTimesLongestPause * s.status.progress.longestPause);
  return isLifeless(still, kLongRun) || (still.all(&Vitals::silent, kLongRun) && still.lasts(spinning));
}

// The stacks overrule the vitals, but cannot speak for a pod that gives none.
const Trainer& culpritOf(const Stillness& still, const StackComparison& stacks) {
  const Trainer& likeliest = likeliestCulprit(still.trainers);
  const auto odd = std::ranges::find(still.trainers, stacks.oddOne, &Trainer::member);
  return odd == still.trainers.end() || likeliest.vitals == nullptr ? likeliest : *odd;
}

// Null unless a trainer is idle with a full /dev/shm.
const Trainer* withFullSharedMemory(const Stillness& still) {
  const auto full = std::ranges::find_if(still.trainers, [](const Trainer& t) {
    return t.vitals != nullptr && t.vitals->sharedMemory.full() && t.vitals->idle >= kFullSharedMemoryAfter;
  });
  return full != still.trainers.end() ? &*full : nullptr;
}

}  // namespace

Stall stallOf(const Situation& s, const Group& group, const Stillness& still) {
  if (still.trainers.empty() || !still.lasts(1ms)) return Stall::None;
  const bool isOn = s.spec.recovery.stallTimeout != 0s;
  if (isOn && withFullSharedMemory(still) != nullptr && still.lasts(kFullSharedMemoryAfter))
    return Stall::FullSharedMemory;
  const auto timeout = stallTimeoutOf(s);
  const bool everMoved = s.status.progress.lastProgressTime.has_value();
  if (timeout ? *timeout > 0s && still.lasts(*timeout) : everMoved && isOn && hungByDefault(s, still))
    return Stall::TimedOut;
  if (isOn && s.spec.recovery.firstStepTimeout != 0s && isStuckInKeptPods(s, still)) return Stall::SpoiltPods;
  return still.lasts(kTimeToBeSure) && isDeadlocked(s, still, compareStacks(s, group, still.since())) ? Stall::Deadlock
                                                                                                      : Stall::None;
}

const StackRequest* requestForVerdict(const Situation& s, const Stillness& still) {
  const auto& request = s.seen.progress.stacks().request();
  const bool serves = request && !request->isRoutine && request->askedAt >= still.since() &&
                      !s.reached(request->askedAt + kLongestBetweenStacks);
  return serves ? &*request : nullptr;
}

std::optional<Verdict> stalls(const Situation& s, const Group& group) {
  const Stillness still(s, group);
  const Stall stall = stallOf(s, group, still);
  if (stall == Stall::None || !stacksAreIn(s, group, requestForVerdict(s, still))) return std::nullopt;
  const StackComparison stacks = compareStacks(s, group, still.since());
  const bool lacksMemory = stall == Stall::FullSharedMemory;
  const Trainer& culprit = lacksMemory ? *withFullSharedMemory(still) : culpritOf(still, stacks);
  const std::string& summary = stacks.record.summary;
  const std::string message =
      fmt::format("No {} for {}{}{}", s.attempt.run.moved ? "progress" : "first step", formatDuration(still.length()),
                  summary.empty() ? "" : ": " + summary, evidenceOn(culprit));
  const Diagnosis diagnosis{lacksMemory ? Cause::SharedMemory : Cause::Stalled, message};
  return verdict::Blame{.failure = failureOf(s, *culprit.member, diagnosis),
                        .peerLost = stall == Stall::SpoiltPods || (!lacksMemory && isDeadlocked(s, still, stacks)),
                        .stall = stacks.record,
                        .mayBeHealthy = stall == Stall::Deadlock && stacks.proof != Proof::Frozen};
}

std::string evidenceOfStall(const Stillness& still) { return evidenceOn(likeliestCulprit(still.trainers)); }

}  // namespace trainingjob
