#include "lifecycle/stalls.h"

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle/blame.h"

namespace trainingjob {
namespace {

constexpr Duration kSuspiciousAfter = 30min;
// A hung collective spins, so it looks like a long computation.
constexpr Duration kSpinningAfter = 2h;
constexpr int kTimesLongestPause = 10;
constexpr Duration kFullSharedMemoryAfter = 30s;

// A running replica other than an evaluator.
struct Trainer {
  const Member* member;
  const Vitals* vitals;  // null unless its supervisor was heard from about as lately as the others
};

class Stillness {
 public:
  Stillness(Planning& p, const Group& group) : p_(p) {
    const Progress& progress = p.seen.progress;
    since_ = std::max({*p.attempt.runningTime, p.seen.listeningSince, progress.heardSince().value_or(Time()),
                       progress.lastMove().value_or(p.status.progress.lastProgressTime.value_or(Time()))});
    Time latest;
    for (const auto& [replica, heartbeat] : progress.heartbeats()) {
      if (replica.role != Role::Evaluator) latest = std::max(latest, heartbeat.time);
    }
    for (const Member& member : group) {
      if (member.state != ReplicaState::Running || member.role() == Role::Evaluator) continue;
      const auto* heard = progress.heartbeatOf(member.id.replica);
      const bool fresh = heard != nullptr && latest - heard->time <= kHeartbeatExpiry;
      trainers.push_back({&member, fresh ? &heard->vitals : nullptr});
      // A supervisor's silence is not the job's: only time that it has vouched for counts.
      if (member.pod->supervised) knownUntil_ = std::min(knownUntil_.value_or(latest), fresh ? heard->time : latest);
    }
  }

  bool lasts(Duration time) const { return knownUntil_ ? *knownUntil_ - since_ >= time : p_.reached(since_ + time); }
  Duration length() const { return knownUntil_.value_or(p_.now) - since_; }
  bool all(Duration Vitals::* state, Duration time) const {
    return std::ranges::all_of(trainers,
                               [&](const Trainer& t) { return t.vitals != nullptr && t.vitals->*state >= time; });
  }

  std::vector<Trainer> trainers;

 private:
  Planning& p_;
  Time since_;
  std::optional<Time> knownUntil_;
};

// In a hang every rank waits, so the one to name is the one that differs.
const Trainer& likeliestCulprit(const std::vector<Trainer>& trainers) {
  return *std::ranges::min_element(trainers, {}, [](const Trainer& trainer) {
    const Vitals* vitals = trainer.vitals;
    if (vitals == nullptr) return trainer.member->pod->supervised ? 1 : 4;
    return vitals->stoppedProcess ? 0 : !vitals->lastError.empty() ? 2 : vitals->idle > 0s ? 3 : 4;
  });
}

std::string evidenceOn(const Trainer& trainer) {
  const Vitals* vitals = trainer.vitals;
  const std::string name = trainer.member->name();
  if (vitals == nullptr) return trainer.member->pod->supervised ? "; " + name + " has stopped reporting" : "";
  return fmt::format("; {} {}has been silent for {}, uses {:.2f} cores, and has filled {:.0f}% of its /dev/shm{}", name,
                     vitals->stoppedProcess ? "has a stopped process, " : "", formatDuration(vitals->silent),
                     vitals->cpuCores, 100 * vitals->sharedMemory.ratio(),
                     vitals->lastError.empty() ? "" : "; its last error was " + vitals->lastError);
}

std::optional<Seconds> timeoutOf(const RecoverySpec& limits, const AttemptState& attempt) {
  if (!attempt.moved) return limits.firstStepTimeout;
  if (attempt.trained || !limits.stallTimeout || !limits.firstStepTimeout) return limits.stallTimeout;
  // A download or a loading bar is a move, but the slow first step is still to come.
  const auto [shorter, longer] = std::minmax(*limits.stallTimeout, *limits.firstStepTimeout);
  return shorter == 0s ? shorter : longer;
}

bool hungByDefault(const Planning& p, const Stillness& still) {
  if (!still.lasts(kSuspiciousAfter) || !still.all(&Vitals::silent, kSuspiciousAfter)) return false;
  return still.all(&Vitals::idle, kSuspiciousAfter) ||
         still.lasts(std::max<Duration>(kSpinningAfter, kTimesLongestPause * p.status.progress.longestPause));
}

}  // namespace

std::optional<Failure> checkForStall(Planning& p, const Group& group) {
  if (!p.attempt.runningTime) return std::nullopt;
  const Stillness still(p, group);
  if (still.trainers.empty()) return std::nullopt;
  const auto stalled = [&](Cause cause, const Trainer& culprit) {
    const std::string message = fmt::format("No {} for {}{}", p.attempt.moved ? "progress" : "first step",
                                            formatDuration(still.length()), evidenceOn(culprit));
    p.setCondition("Stalled", true, nameOf(cause), message);
    return failureOf(p, *culprit.member, {cause, message});
  };

  const RecoverySpec& limits = p.spec.recovery;
  const bool turnedOff = limits.stallTimeout == 0s;
  const auto full = std::ranges::find_if(still.trainers, [](const Trainer& t) {
    return t.vitals != nullptr && t.vitals->sharedMemory.full() && t.vitals->idle >= kFullSharedMemoryAfter;
  });
  if (!turnedOff && full != still.trainers.end() && still.lasts(kFullSharedMemoryAfter))
    return stalled(Cause::SharedMemory, *full);

  const auto timeout = timeoutOf(limits, p.attempt);
  const bool everMoved = p.status.progress.lastProgressTime.has_value();
  if (timeout ? *timeout > 0s && still.lasts(*timeout) : everMoved && !turnedOff && hungByDefault(p, still)) {
    return stalled(Cause::Stalled, likeliestCulprit(still.trainers));
  }
  if (everMoved && still.lasts(kSuspiciousAfter)) {
    const std::string message = "Nothing has moved since " + formatTime(*p.status.progress.lastProgressTime);
    if (p.setCondition("Stalled", true, "NoProgress", message))
      p.warn("Stalled", message + evidenceOn(likeliestCulprit(still.trainers)));
  } else if (p.seen.progress.lastMove() && p.now - *p.seen.progress.lastMove() < kSuspiciousAfter) {
    p.clearCondition("Stalled", "Moving", "The job is moving again");
  }
  return std::nullopt;
}

}  // namespace trainingjob
