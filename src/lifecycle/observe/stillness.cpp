#include "lifecycle/observe/stillness.h"

#include <algorithm>

namespace trainingjob {
namespace {

// More silent pods than this are cut off, not frozen, and reading all their logs would burden the API server.
constexpr std::size_t kMaxLogsChecked = 64;

bool isTrainer(const Member& member) { return member.state == ReplicaState::Running && member.trains(); }

// Null unless the log was read after the supervisor was last heard.
const LogWatch* logWatchOf(const Pod& pod, const Progress::Heartbeat* heard) {
  const bool usable = pod.logWatch && pod.logWatch->unchangedSince;
  return usable && (heard == nullptr || pod.logWatch->checkedAt > heard->time) ? &*pod.logWatch : nullptr;
}

}  // namespace

Stillness::Stillness(const Situation& s, const Group& group) : now_(s.now) {
  const Progress& progress = s.seen.progress;
  since_ = std::max({*s.attempt.run.runningTime, s.seen.listeningSince, progress.heardSince().value_or(Time()),
                     progress.lastMove().value_or(s.status.progress.lastProgressTime.value_or(Time()))});
  const Time latest = progress.heardAt();
  for (const Member& member : group) {
    if (!isTrainer(member)) continue;
    const auto* heard = progress.heartbeatOf(member.replica);
    // A pod that was kept, or has waited for a scan, starts only when its directive reaches it.
    if (heard != nullptr && (inKeptPod(s, member) || member.pod->saveGrace))
      since_ = std::max(since_, heard->firstTime);
    // The group can do nothing while a pod fetches or sends its files.
    if (heard != nullptr && heard->vitals.mirror.sinceHeld)
      since_ = std::max(since_, heard->time - *heard->vitals.mirror.sinceHeld);
    Trainer trainer{&member, nullptr};
    Time knownUntil = latest;
    if (const LogWatch* log = logWatchOf(*member.pod, heard)) {
      since_ = std::max(since_, *log->unchangedSince);
      knownUntil = log->checkedAt;
      trainer.quietFor = log->checkedAt - *log->unchangedSince;
    } else if (heard != nullptr && latest - heard->time <= kHeartbeatExpiry) {
      knownUntil = heard->time;
      trainer.vitals = &heard->vitals;
    }
    trainers.push_back(trainer);
    if (member.pod->supervised) knownUntil_ = std::min(knownUntil_.value_or(knownUntil), knownUntil);
  }
}

bool Stillness::all(Duration Vitals::* state, Duration time) const {
  return std::ranges::all_of(
      trainers, [&](const Trainer& t) { return (t.vitals != nullptr ? t.vitals->*state : t.quietFor) >= time; });
}

bool hasQuickStalls(const Situation& s) {
  return s.spec.recovery.stalls == StallPolicy::Quick && s.spec.recovery.stallTimeout != 0s;
}

std::optional<Seconds> stallTimeoutOf(const Situation& s) {
  const RecoverySpec& limits = s.spec.recovery;
  if (!s.attempt.run.moved) return limits.firstStepTimeout;
  if (s.attempt.run.trained || !limits.stallTimeout || !limits.firstStepTimeout) return limits.stallTimeout;
  // A download or a loading bar is a move, but the slow first step is still to come.
  const auto [shorter, longer] = std::minmax(*limits.stallTimeout, *limits.firstStepTimeout);
  return shorter == 0s ? shorter : longer;
}

std::vector<PodId> logsToCheck(const Situation& s, const Group& group) {
  const auto timeout = stallTimeoutOf(s);
  const Duration usual = hasQuickStalls(s) ? kShortestQuickStall : kLongRun;
  const Duration limit = timeout ? std::min<Duration>(*timeout, usual) : usual;
  if (limit == 0s) return {};
  const Duration interval = std::max(2 * kHeartbeatInterval, limit / 10);
  std::vector<PodId> due;
  std::size_t silent = 0;
  for (const Member& member : group) {
    if (!isTrainer(member) || !member.pod->supervised) continue;
    const auto* heard = s.seen.progress.heartbeatOf(member.replica);
    // Pods that have never reached the controller are told so by the Supervised condition.
    if (heard == nullptr && !s.attempt.run.moved && !member.pod->command) continue;
    const Time lastSign = std::max(heard != nullptr ? heard->time : *s.attempt.run.runningTime, s.seen.listeningSince);
    if (!s.reached(lastSign + kHeartbeatExpiry)) continue;
    if (++silent > kMaxLogsChecked) return {};
    const auto& log = member.pod->logWatch;
    if (!log || s.reached(log->checkedAt + interval)) due.push_back(member.id);
  }
  return due;
}

}  // namespace trainingjob
