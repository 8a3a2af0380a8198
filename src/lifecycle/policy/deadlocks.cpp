#include "lifecycle/policy/deadlocks.h"

#include <algorithm>
#include <ranges>

#include "checkpoints/series.h"

namespace trainingjob {
namespace {

constexpr int kTimesWhatHasPassed = 3;

// A GPU that works and one that waits for its peers look alike, unless some rank is seen to hold the others up.
bool gpuMayBeWorking(const Stillness& still) {
  return std::ranges::all_of(still.trainers,
                             [](const Trainer& t) { return t.vitals != nullptr && t.vitals->allRanksWait; }) &&
         std::ranges::any_of(still.trainers, [](const Trainer& t) { return t.vitals->awaitsGpu; });
}

// Whether each trainer has been blocked, or else idle and silent, for that long.
bool nothingWorksFor(const Stillness& still, Duration time) {
  return still.lasts(time) && std::ranges::all_of(still.trainers, [&](const Trainer& t) {
           if (t.vitals == nullptr) return t.quietFor >= time;
           return std::max(t.vitals->blocked, std::min(t.vitals->idle, t.vitals->silent)) >= time;
         });
}

Duration longestHealthyBlock(const Situation& s) {
  return std::max<Duration>(kShortestQuickStall, kTimesWhatHasPassed * s.status.progress.longestWait.value_or(0s));
}

bool hasBegun(const Situation& s) { return s.attempt.run.trained || hasTakenLastStep(s.status); }

int patienceAt(const Situation& s, const std::string& place) {
  constexpr int kMostStallsCounted = 8;
  const auto& stalls = s.records.recovery.stallsByPlace;
  int patience = 1;
  for (int left = stalls.contains(place) ? std::min(stalls.at(place), kMostStallsCounted) : 0; left > 0; --left)
    patience *= kTimesWhatHasPassed;
  return patience;
}

bool isProven(const Situation& s, const Stillness& still, const StackComparison& stacks, Duration limit) {
  if (stacks.proof == Proof::Mismatch)
    limit = std::max<Duration>(limit, kTimesWhatHasPassed * s.status.progress.longestWait.value_or(0s));
  if (stacks.proof == Proof::None || !still.lasts(limit)) return false;
  // Groups are formed slowly and in silence, and a GPU may be at work behind a wait.
  if (stacks.proof == Proof::Mismatch && (!hasBegun(s) || gpuMayBeWorking(still))) return false;
  // Whatever else runs beside a dead end, such as a logger, cannot help. The other pods must be seen to stand.
  return std::ranges::all_of(still.trainers, [&](const Trainer& t) {
    return stacks.inDeadEnds.contains(t.member->replica) || (t.vitals != nullptr && t.vitals->blocked >= limit);
  });
}

// Empty unless an earlier attempt has shown a step.
std::optional<Duration> slowestStartSoFar(const Status& status) {
  std::optional<Duration> slowest;
  for (const AttemptRecord& earlier : status.history) {
    if (earlier.startTime && earlier.firstStepTime)
      slowest = std::max(slowest.value_or(0s), *earlier.firstStepTime - *earlier.startTime);
  }
  return slowest;
}

}  // namespace

std::optional<Seconds> longestWaitOf(const Situation& s, const Stillness& still) {
  // One rank's work keeps the others waiting, so the group as a whole has waited no longer than any of them.
  Duration wait = still.trainers.empty() ? 0s : Duration::max();
  for (const Trainer& t : still.trainers) wait = std::min(wait, t.vitals != nullptr ? t.vitals->longestBlocked : 0s);
  const auto& known = s.status.progress.longestWait;
  return wait < kHeartbeatExpiry ? known : std::max(known.value_or(0s), std::chrono::floor<Seconds>(wait));
}

bool hasTakenLastStep(const Status& status) {
  if (status.records.attempt.run.trained) return status.progress.percent == 100;
  // An attempt that resumes at the last step shows none, or a bar at 0.
  const auto& saved = status.checkpoint;
  const bool hasStepsLeft =
      !saved || (saved->step && countsSteps(saved->path) && *saved->step + 1 < status.progress.totalSteps);
  return status.records.recovery.stallsAtTheEnd > 0 && !hasStepsLeft;
}

bool isDeadlocked(const Situation& s, const Stillness& still, const StackComparison& stacks) {
  if (s.spec.recovery.stallTimeout == 0s || !s.status.progress.lastProgressTime) return false;
  const int patience = patienceAt(s, stacks.record.place);
  if (isProven(s, still, stacks, patience * kTimeToBeSure)) return true;
  if (!hasQuickStalls(s) || !hasBegun(s)) return false;
  const Duration limit = std::max(longestHealthyBlock(s), patience * kShortestQuickStall);
  if (still.all(&Vitals::blocked, limit) && !gpuMayBeWorking(still) && still.lasts(limit)) return true;
  // A rank that sleeps means to go on, so it is given longer.
  return nothingWorksFor(
      still, std::max<Duration>(patience * kLongestStart, kTimesWhatHasPassed * s.status.progress.longestPause));
}

bool isLifeless(const Stillness& still, Duration time) {
  if (!still.lasts(time) || !still.all(&Vitals::silent, time)) return false;
  return still.all(&Vitals::idle, time) || (nothingWorksFor(still, time) && !gpuMayBeWorking(still));
}

bool isStuckInKeptPods(const Situation& s, const Stillness& still) {
  const Run& run = s.attempt.run;
  const bool hasSaved = s.status.checkpoint && s.status.checkpoint->attempt == s.status.attempt;
  // A script that shows neither steps nor saves cannot be told from one that has not begun.
  const bool showsProgress = s.status.progress.highestStep || s.status.checkpoint;
  if (s.attempt.pods.kept.empty() || run.trained || hasSaved || !showsProgress) return false;
  const auto slowest = slowestStartSoFar(s.status);
  if (!slowest && s.reached(*run.runningTime + kLongestStart)) return false;
  if (nothingWorksFor(still, longestHealthyBlock(s)) && !gpuMayBeWorking(still)) return true;
  // A wait for a lock can spin, too.
  const Duration limit = std::max(kLongRun, kTimesWhatHasPassed * slowest.value_or(0s));
  return slowest && still.lasts(limit) && still.all(&Vitals::silent, limit);
}

}  // namespace trainingjob
