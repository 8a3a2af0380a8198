#include "lifecycle/stages/stages.h"

#include "lifecycle/policy/divergence.h"
#include "lifecycle/policy/existing_saves.h"
#include "lifecycle/policy/failures.h"
#include "lifecycle/policy/finishing.h"
#include "lifecycle/policy/leaving_nodes.h"
#include "lifecycle/policy/limits.h"
#include "lifecycle/policy/node_bans.h"
#include "lifecycle/policy/placement.h"
#include "lifecycle/policy/queueing.h"
#include "lifecycle/policy/sizing.h"
#include "lifecycle/policy/stalls.h"
#include "lifecycle/policy/stuck_pods.h"
#include "lifecycle/stages/first_scan.h"
#include "lifecycle/stages/launch.h"
#include "lifecycle/stages/remedies.h"
#include "lifecycle/stages/replacements.h"
#include "lifecycle/stages/run_record.h"
#include "lifecycle/stages/size_record.h"
#include "lifecycle/stages/stopping.h"
#include "lifecycle/stages/verdicts.h"

namespace trainingjob {
namespace {

// The first policy to give a verdict decides. Returns whether one has.
bool judge(Planning& p, const Group& group, std::initializer_list<Policy> policies) {
  for (const Policy policy : policies) {
    if (const auto verdict = policy(p, group)) {
      carryOut(p, *verdict);
      return true;
    }
  }
  return false;
}

void attendToPods(Planning& p, std::initializer_list<Policy> policies) {
  if (judge(p, {}, {editedSpec})) return;
  Group group = observeGroup(p);
  recordRun(p, group);
  recordSize(p, group);
  prolongBansWhileQueued(p, group);
  const bool hasVerdict = judge(p, group, policies);
  if (p.status.finished() || !p.attempt.isIn<stage::Provisioning, stage::Running>()) return;
  if (!hasVerdict) {
    goOnWithoutScan(p, group);
    replaceFailedReplicas(p, group);
    // Kueue's verdict on a replacement must come before its pod is made.
    if (p.status.finished() || judge(p, group, {admission})) return;
    remakeStuckReplacements(p, group);
    recordNewAddresses(p, group);
    createMissingPods(p, group);
  }
  noteStarts(p, group);
}

// A chief that has finished with finite numbers comes before all else, so that nothing undoes a success.
void run(Planning& p, stage::Provisioning) {
  attendToPods(p, {missingSupervisor, divergence, chiefExit, existingSaves, suspension, deadline, failures, scaling,
                   shortOfNodes, awaitedScan, faultyNodes, forgivenNodes, invalidTemplate, admission, placement,
                   shortOfSoundNodes, stuckPods});
}

void run(Planning& p, stage::Running) {
  attendToPods(p, {missingSupervisor, divergence, chiefExit, existingSaves, suspension, deadline, failures, awaitedScan,
                   leavingNodes, scaling, growth, stalls, faultyNodes, invalidTemplate});
}

void run(Planning& p, const stage::Saving& /*saving*/) {
  if (!judge(p, {}, {deadline})) awaitSave(p);
}

void run(Planning& p, stage::Completing) {
  const Group group = observeGroup(p);
  if (judge(p, group, {doubtfulFinish})) return;
  recordSuccesses(p, group);
  const Completion completion = completionOf(p, group);
  if (completion.success) return p.finish(Phase::Succeeded, "ChiefFinished", *completion.success);
  if (completion.isInGrace && p.status.phase != Phase::Completing)
    p.tell("ChiefFinished", "The chief finished; the others have their grace");
  for (const PodId& id : completion.podsToDelete) p.result.replicas.remove.push_back({id});
}

void run(Planning& p, const stage::Stopping& /*stopping*/) {
  if (judge(p, {}, {deadline})) return;
  followNodes(p);
  noteLostPods(p);
  dropUnfitPods(p);
  concludeAttempt(p);
}

void run(Planning& p, const stage::Waiting& /*waiting*/) {
  if (judge(p, {}, {deadline})) return;
  followNodes(p);
  dropUnfitPods(p);
  startAttemptWhenDue(p);
}

}  // namespace

void advance(Planning& p) {
  while (!p.status.finished()) {
    const std::size_t before = p.attempt.stage.index();
    std::visit([&](const auto& current) { run(p, current); }, p.attempt.stage);
    // What has been reported so far is not of a new attempt, so judging one is left to the next plan.
    if (p.attempt.stage.index() == before || p.attempt.isIn<stage::Provisioning, stage::Running>()) return;
  }
}

}  // namespace trainingjob
