#include "lifecycle/status/warnings.h"

#include <fmt/core.h>

#include "lifecycle/policy/leaving_nodes.h"
#include "lifecycle/policy/stalls.h"
#include "lifecycle/policy/standbys.h"
#include "lifecycle/status/summary.h"

namespace trainingjob {
namespace {

void warnOfStall(Planning& p, const Group& group) {
  const Stillness still(p, group);
  const auto& lastProgress = p.status.progress.lastProgressTime;
  const auto lastMove = p.seen.progress.lastMove();
  if (lastProgress && !still.trainers.empty() && still.lasts(kLongRun)) {
    const std::string message = "Nothing has moved since " + formatTime(*lastProgress);
    if (p.setCondition("Stalled", true, "NoProgress", message)) p.warn("Stalled", message + evidenceOfStall(still));
  } else if (lastMove && p.now - *lastMove < kLongRun) {
    p.clearCondition("Stalled", "Moving", "The job is moving again");
  }
}

void tellOfLeavingNode(Planning& p, const std::vector<const Member*>& leaving) {
  if (leaving.empty()) return p.clearCondition("NodeLeaving", "NoLonger", "The job waits to leave no node");
  const Pod& pod = *leaving.front()->pod;
  const std::string message =
      fmt::format("Node {} {}, so the job moves off it after its next save", pod.node, pod.notice->why);
  if (p.setCondition("NodeLeaving", true, "AwaitingSave", message)) p.tell("NodeLeaving", message);
}

void tellOfSize(Planning& p) {
  if (!isBelowSize(p) || p.status.finished())
    return p.clearCondition("BelowSize", "NoLonger", "The job lacks no worker");
  if (!p.attempt.isIn<stage::Running>()) return;
  const char* outlook = p.records.sizing.dueSince ? "it grows after its next save" : "it grows when there is room";
  p.setCondition("BelowSize", true, "ShortOfNodes",
                 fmt::format("The job runs with {} of {} workers; {}", p.status.size->workers, p.status.size->asked,
                             canGrowWithoutLoss(p) ? outlook : "it cannot grow until it saves checkpoints"));
}

Explanation whySparesAreNotReady(const Situation& s) {
  if (const auto& error = s.seen.standbyCreateError) return {error->reason, error->message};
  for (const Standby& spare : s.records.standbys.pods) {
    const Pod* pod = s.findPod(podOf(spare));
    if (const Explanation* obstacle = pod != nullptr && !pod->running ? pod->whyNotStarted() : nullptr)
      return {steadyReason(obstacle->reason),
              fmt::format("The spare pod {} cannot start: {}", pod->name, obstacle->message)};
  }
  if (!s.attempt.isIn<stage::Running>() || s.status.finished())
    return {"NotRunning", "Spares are made once all replicas run"};
  return {"Starting", fmt::format("{} of {} spares are ready", s.status.spares.ready, s.status.spares.desired)};
}

void tellOfSpares(Planning& p, const Group& group) {
  const SpareCounts& spares =
      p.next.spares = {p.spec.spares(), p.records.standbys.areScouts ? 0 : std::min(readyStandbys(p), p.spec.spares())};
  if (spares.desired == 0) return p.removeCondition("SparesReady");
  if (spares.ready == spares.desired) {
    p.setCondition("SparesReady", true, "Ready", fmt::format("{0} of {0} spares are ready", spares.ready));
    return;
  }
  const auto useless = whyNoSpares(p, group);
  const Explanation why = useless ? *useless : whySparesAreNotReady(p);
  if (p.setCondition("SparesReady", false, why.reason, why.message) && useless) p.warn("NoSpares", why.message);
}

}  // namespace

void warnOfDelays(Planning& p, const Group& group) {
  const bool runs = p.attempt.isIn<stage::Running>() && !p.status.finished();
  if (runs) warnOfStall(p, group);
  tellOfLeavingNode(p, runs ? leavingReplicas(p, group) : std::vector<const Member*>());
  tellOfSize(p);
  tellOfSpares(p, group);
}

}  // namespace trainingjob
