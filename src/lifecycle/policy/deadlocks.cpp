#include "lifecycle/policy/deadlocks.h"

#include <algorithm>
#include <ranges>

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

bool isDeadlocked(const Situation& s, const Stillness& still) {
  if (!hasQuickStalls(s) || !s.attempt.run.trained) return false;
  const Duration limit = longestHealthyBlock(s);
  const bool allBlocked = std::ranges::all_of(still.trainers, [&](const Trainer& t) {
    return (t.vitals != nullptr ? t.vitals->blocked : t.quietFor) >= limit;
  });
  if (allBlocked && !gpuMayBeWorking(still) && still.lasts(limit)) return true;
  // A rank that sleeps means to go on, so it is given longer.
  return nothingWorksFor(still,
                         std::max<Duration>(kLongestStart, kTimesWhatHasPassed * s.status.progress.longestPause));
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

bool repeatsLastStall(const Situation& s, const StackRecord& stall) {
  const auto& last = s.status.lastStall;
  // A restart skips a pause that follows a save, and so meets it again only at a later step.
  const auto& saved = s.status.checkpoint;
  const bool followsSave = saved && saved->attempt == s.status.attempt && saved->step >= stall.step;
  return last && last->place == stall.place && (last->step == stall.step || followsSave);
}

}  // namespace trainingjob
