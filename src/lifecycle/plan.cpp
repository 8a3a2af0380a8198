#include "lifecycle/plan.h"

#include <algorithm>

#include "api/attention.h"
#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/inquiries.h"
#include "lifecycle/policy/teardown.h"
#include "lifecycle/stages/divergence_record.h"
#include "lifecycle/stages/history.h"
#include "lifecycle/stages/invariants.h"
#include "lifecycle/stages/run_record.h"
#include "lifecycle/stages/save_record.h"
#include "lifecycle/stages/spec_record.h"
#include "lifecycle/stages/stages.h"
#include "lifecycle/stages/standbys.h"
#include "lifecycle/stages/stopping.h"
#include "lifecycle/status/mirror_status.h"
#include "lifecycle/status/notices.h"
#include "lifecycle/status/progress_status.h"
#include "lifecycle/status/redone_losses.h"
#include "lifecycle/status/save_advice.h"
#include "lifecycle/status/slow_ranks.h"
#include "lifecycle/status/stack_requests.h"
#include "lifecycle/status/summary.h"
#include "lifecycle/status/tensorboard.h"
#include "lifecycle/status/warnings.h"

namespace trainingjob {
namespace {

// A policy's verdict can change with nothing but the time, and no policy sets a timer. So a job that has pods is
// planned again every few seconds, and sooner while something is happening to it.
void planAgain(Planning& p, const Group& group) {
  const bool hasPods = std::ranges::any_of(
      p.seen.pods, [&](const auto& entry) { return live(p, entry.second) || entry.second.holdsQuota(); });
  if (!hasPods && (p.status.finished() || p.attempt.isIn<stage::Waiting>()) && p.seen.predecessors.pods.empty()) return;
  const auto isInTrouble = [&](const Member& m) {
    const bool fellSilent =
        m.active() && (hasJustFallenSilent(p, *m.pod, 2) ||
                       (m.pod->unreachableSince && !p.reached(*m.pod->unreachableSince + kLongestOutage)));
    return m.state == ReplicaState::Failed || m.state == ReplicaState::Exiting || fellSilent;
  };
  const bool isSteady = p.attempt.isIn<stage::Provisioning, stage::Running>() &&
                        group.front().state != ReplicaState::Succeeded && std::ranges::none_of(group, isInTrouble);
  Time since = p.attempt.stop() != nullptr ? p.attempt.stop()->time : p.now;
  if (const auto* completing = std::get_if<stage::Completing>(&p.attempt.stage)) since = completing->chiefFinishTime;
  const bool dragsOn = p.reached(since + kLongestOutage);
  p.wakeAt(p.now + (isSteady || dragsOn || p.status.finished() ? kHeartbeatInterval : kHeartbeatInterval / 10));
}

void recordTakeovers(Planning& p, const Group& group) {
  for (const Member& member : group) {
    if (member.pod != nullptr && member.pod->byEntrypoint && member.pod->supervised)
      p.nextAttempt.pods.takenOver[member.role()] = true;
  }
}

void tearDown(Planning& p) {
  PodActions actions = podsToTearDown(p);
  std::ranges::copy(actions.remove, std::back_inserter(p.result.replicas.remove));
  p.result.replicas.forget = std::move(actions.forget);
}

void showUsers(Planning& p, const Group& group) {
  summarize(p, group);
  warnOfDelays(p, group);
  planStacks(p, group);
  noteSlowRank(p, group);
  adviseOnSaves(p);
  compareRedoneLosses(p);
  showMirror(p);
  planTensorBoard(p);
  planNotices(p);
  p.next.attention = attentionTo(p.status);
}

}  // namespace

Plan plan(const Job& job, const Observation& seen) {
  Plan result{.status = job.status};
  if (job.deleting) return result;
  Planning p(job, seen, result);
  p.next.observedGeneration = job.generation;
  recordDivergence(p);
  recordSaves(p);
  noteStartOver(p);
  copyProgress(seen.progress, p.next);
  recordTraining(p);
  releasePodGroup(p);
  if (!p.status.finished()) {
    followSpec(p);
    advance(p);
  }
  withdrawTaintedSaves(p);
  if (p.status.finished() && !job.status.finished()) recordAttempt(p);
  if (p.status.finished()) closeGoodputAccount(p);

  const Group group = observeGroup(p);
  recordTakeovers(p, group);
  keepStandbys(p, group);
  tearDown(p);
  result.inquiries = inquiriesFor(p, group);
  showUsers(p, group);
  planAgain(p, group);
  const auto& timeToLive = p.spec.ttlAfterFinished;
  result.deleteJob = timeToLive && p.status.completionTime && p.isDue(*p.status.completionTime + *timeToLive) &&
                     p.records.notices.waiting.empty();
  if (const char* fault = brokenInvariant(p.status))
    p.warn("InternalError", std::string("Please report that ") + fault);
  return result;
}

}  // namespace trainingjob
