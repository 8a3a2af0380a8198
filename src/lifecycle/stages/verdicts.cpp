#include "lifecycle/stages/verdicts.h"

#include <fmt/core.h>

#include "lifecycle/policy/placement.h"
#include "lifecycle/policy/restart_policy.h"
#include "lifecycle/stages/remedies.h"
#include "lifecycle/stages/run_record.h"
#include "lifecycle/stages/size_record.h"
#include "lifecycle/stages/stopping.h"

namespace trainingjob {
namespace {

void enact(Planning& /*p*/, verdict::Undecided) {}

void enact(Planning& p, const verdict::FailJob& failed) { p.finish(Phase::Failed, failed.reason, failed.message); }

void enact(Planning& p, verdict::Complete complete) {
  p.nextAttempt.stage = stage::Completing{complete.chiefFinishTime};
}

void enact(Planning& p, const verdict::Blame& blame) {
  for (const std::string& node : blame.suspectNodes) suspectNode(p, node);
  if (blame.needsFence) requireFence(p);
  if (blame.stall) {
    recordStall(p, *blame.stall, blame.mayBeHealthy);
    p.setCondition("Stalled", true, nameOf(blame.failure.cause), blame.failure.message);
  }
  recordFailure(p, blame.failure);
  stopAttempt(p, {.reason = StopReason::Failure, .peerLost = blame.peerLost, .wasUndirected = blame.wasUndirected});
}

void enact(Planning& p, const verdict::Abandon& abandon) {
  const std::string name = abandon.failure.replica.name();
  recordFailure(p, abandon.failure);
  p.nextAttempt.pods.replacements[name].abandoned = true;
  p.warn("EvaluatorAbandoned", fmt::format("{} is not restarted again; training goes on without it", name));
}

void enact(Planning& p, const verdict::StartAgain& again) {
  if (again.softensBans) softenBans(p);
  if (!again.warning.empty()) p.warn(nameOf(again.reason), again.warning);
  stopAttempt(p, {.reason = again.reason});
}

void enact(Planning& p, const verdict::GiveNodesBack& giveBack) {
  RecoveryState& recovery = p.nextRecords.recovery;
  suspectNode(p, giveBack.suspectNode);
  recovery.slowPeerExcuses += giveBack.excusesSlowPeer ? 1 : 0;
  p.warn("NodesGivenBack", giveBack.why);
  const Duration pause = backOff(1);
  const Duration spread = exponentialDelay(3 * pause, recovery.placementTries++, giveBack.longestSpread);
  stopAttempt(p, {.reason = StopReason::NodesGivenBack,
                  .message = printable(giveBack.why, kMaxMessageBytes),
                  .nextStartTime = p.now + pause + jitter(p, spread)});
}

void enact(Planning& p, const verdict::Resize& resize) {
  suspectNode(p, resize.suspectNode);
  const std::string message = printable(
      fmt::format("From {} to {} workers, {}", p.status.size->workers, resize.workers, resize.why), kMaxMessageBytes);
  p.tell("Resizing", message);
  recordResize(p, resize);
  stopAttempt(p, {.reason = StopReason::Resized, .message = message});
}

}  // namespace

void carryOut(Planning& p, const Verdict& verdict) {
  std::visit([&](const auto& each) { enact(p, each); }, verdict);
}

void recordFailure(Planning& p, Failure failure) {
  p.warn("ReplicaFailed", describe(failure));
  p.next.failures.push_back(std::move(failure));
  if (p.next.failures.size() > kMaxFailuresKept) p.next.failures.erase(p.next.failures.begin());
}

}  // namespace trainingjob
