#include "lifecycle/stages.h"

#include "lifecycle/lost_nodes.h"
#include "lifecycle/restarts/remedies.h"
#include "lifecycle/running/failures.h"
#include "lifecycle/running/finishing.h"
#include "lifecycle/running/leaving_nodes.h"
#include "lifecycle/running/stalls.h"
#include "lifecycle/saves/look.h"
#include "lifecycle/sizing/resizing.h"
#include "lifecycle/starting/faulty_nodes.h"
#include "lifecycle/starting/launch.h"
#include "lifecycle/starting/placement.h"
#include "lifecycle/starting/queueing.h"
#include "lifecycle/starting/stuck_pods.h"
#include "lifecycle/stopping/kept_pods.h"
#include "lifecycle/stopping/planned_save.h"
#include "lifecycle/stopping/stop.h"
#include "lifecycle/time_limits.h"

namespace trainingjob {
namespace {

// Looks at one thing that can happen to an attempt. Returns the next stage if that settles it, or else nothing.
using Concern = std::optional<Stage> (*)(Planning&, Group&);

// The first concern to give an answer decides. If none does, the attempt goes on, and gets any pods that it lacks.
Stage attendTo(Planning& p, std::initializer_list<Concern> concerns) {
  // The pods of another spec cannot be judged by this one.
  if (p.specEdited()) return stop(p, StopReason::SpecChanged);
  Group group = observeGroup(p);
  for (const Concern concern : concerns) {
    const auto next = concern(p, group);
    if (p.status.finished()) return p.attempt.stage;
    if (next) return *next == p.attempt.stage ? noteStarts(p, group) : *next;
  }
  createMissingPods(p, group);
  return noteStarts(p, group);
}

std::optional<Stage> suspension(Planning& p, Group& /*group*/) {
  if (p.spec.suspend) return stop(p, StopReason::Suspended);
  return std::nullopt;
}

std::optional<Stage> deadline(Planning& p, Group& /*group*/) {
  failIfPastDeadline(p);
  return std::nullopt;
}

// A finished chief comes before all else, so that nothing undoes a success.
Stage provisioning(Planning& p) {
  return attendTo(p, {chiefExit, guardedSaves, suspension, deadline, failures, scaling, shortOfNodes, awaitedLook,
                      faultyNodes, avoidedNodes, invalidTemplate, admission, placement, shortOfSoundNodes, stuckPods});
}

Stage running(Planning& p) {
  return attendTo(p, {chiefExit, guardedSaves, suspension, deadline, failures, leavingNodes, scaling, growth, stalls,
                      stuckReplacements, faultyNodes, avoidedNodes, invalidTemplate, admission});
}

Stage completing(Planning& p) {
  const Group group = observeGroup(p);
  if (const auto next = withdrawFinishIfPeerFailedFirst(p, group)) return *next;
  complete(p, group, /*cutShort=*/p.specEdited() || p.spec.suspend || pastDeadline(p));
  return Stage::Completing;
}

Stage stopping(Planning& p) {
  if (failIfPastDeadline(p) || awaitPlannedSave(p)) return Stage::Stopping;
  forgiveNodes(p);
  avoidFaultyNodes(p);
  noteLostPods(p);
  reviewKeptPods(p);
  return concludeAttempt(p);
}

Stage waiting(Planning& p) {
  if (failIfPastDeadline(p)) return Stage::Waiting;
  forgiveNodes(p);
  avoidFaultyNodes(p);
  reviewKeptPods(p);
  return startAttemptWhenDue(p);
}

Stage runStage(Planning& p) {
  switch (p.attempt.stage) {
    case Stage::Waiting: return waiting(p);
    case Stage::Provisioning: return provisioning(p);
    case Stage::Running: return running(p);
    case Stage::Completing: return completing(p);
    case Stage::Stopping: return stopping(p);
  }
  return p.attempt.stage;
}

}  // namespace

void advance(Planning& p) {
  while (!p.status.finished()) {
    const Stage next = runStage(p);
    const bool entered = std::exchange(p.attempt.stage, next) != next;
    // What has been reported so far is not of a new attempt, so judging one is left to the next plan.
    if (!entered || next == Stage::Provisioning || next == Stage::Running) return;
  }
}

}  // namespace trainingjob
