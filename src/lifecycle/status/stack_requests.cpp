#include "lifecycle/status/stack_requests.h"

#include "lifecycle/observe/stack_comparison.h"
#include "lifecycle/policy/stalls.h"

namespace trainingjob {
namespace {

// Stacks are large, and go into every write of the status.
constexpr Duration kStacksKeptFor = 5min;

void askForStacks(Planning& p, bool isRoutine) {
  p.result.inquiries.takeStacks = {p.now, p.job.stacksRequest, isRoutine};
}

// Returns whether the user still waits.
bool answerUser(Planning& p, const Group& group) {
  std::optional<StackRecord>& record = p.next.stacks;
  if (p.job.stacksRequest.empty() || (record && record->request == p.job.stacksRequest)) return false;
  const auto& request = p.seen.progress.stacks().request();
  const bool isAsked = request && request->fromUser == p.job.stacksRequest;
  const bool runs = p.attempt.isIn<stage::Running, stage::Completing>() && !p.status.finished();
  if (runs && !stacksAreIn(p, group, isAsked ? &*request : nullptr)) {
    if (!isAsked) askForStacks(p, /*isRoutine=*/false);
    return true;
  }
  record = compareStacks(p, group, isAsked ? request->askedAt : Time::max()).record;
  record->request = p.job.stacksRequest;
  return false;
}

// A framework's timeout ends the ranks that wait, so their stacks must be taken before it.
bool routineLookIsDue(const Situation& s, const Stillness& still) {
  constexpr int kTimesUsualStep = 4;
  const auto& request = s.seen.progress.stacks().request();
  const Duration pause = s.now - still.since();
  const auto stands = [](const Trainer& t) {
    return t.vitals != nullptr && (t.vitals->allRanksWait || std::max(t.vitals->blocked, t.vitals->idle) > 0s);
  };
  const Duration usual = kTimesUsualStep * s.seen.progress.lastGap();
  const bool isUnusual = s.status.progress.lastProgressTime && pause >= usual;
  if (!s.status.progress.lastProgressTime && pause < kLongestOutage) return false;
  if (!isUnusual && std::ranges::none_of(still.trainers, stands)) return false;
  if (request && request->askedAt >= still.since())
    return s.reached(request->askedAt + std::clamp(pause / 2, 2 * kHeartbeatInterval, kLongestBetweenStacks));
  return pause >= std::clamp(usual, kHeartbeatInterval + kClockSkew, kHeartbeatExpiry);
}

void watchPause(Planning& p, const Group& group) {
  if (!p.attempt.isIn<stage::Running>() || p.status.finished() ||
      std::ranges::count(group, ReplicaState::Failed, &Member::state) > 0)
    return;
  const Stillness still(p, group);
  if (stallOf(p, group, still) != Stall::None) {
    if (requestForVerdict(p, still) == nullptr) askForStacks(p, /*isRoutine=*/false);
  } else if (routineLookIsDue(p, still)) {
    askForStacks(p, /*isRoutine=*/true);
  }
}

}  // namespace

void planStacks(Planning& p, const Group& group) {
  if (!answerUser(p, group)) watchPause(p, group);
  std::optional<StackRecord>& record = p.next.stacks;
  if (record && !record->groups.empty() && p.isDue(record->time + kStacksKeptFor)) record->groups.clear();
}

}  // namespace trainingjob
