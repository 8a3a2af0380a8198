#include "lifecycle/status/tensorboard.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "lifecycle/observe/group.h"
#include "lifecycle/status/summary.h"

namespace trainingjob {
namespace {

constexpr const char* kCondition = "TensorBoardReady";

std::optional<Explanation> whyNotWanted(Planning& p) {
  const auto& board = p.spec.tensorboard;
  if (!board) return Explanation{"Removed", "spec.tensorboard is not set"};
  if (p.status.completionTime && p.isDue(*p.status.completionTime + board->keep)) {
    return Explanation{"Expired", "The job finished more than spec.tensorboard.keepSeconds ago"};
  }
  if (!board->problem.empty()) return Explanation{"NoSharedVolume", board->problem};
  const bool holdsVolume = board->onCheckpointClaim || !board->volume.empty();
  // A claim can bind for good to the zone or node of the first pod that uses it, which must be a replica.
  if (holdsVolume && p.records.board.instance == 0 && !p.attempt.pods.placedTime && !p.status.finished()) {
    return Explanation{"MakingRoom", "It starts once a replica has found a node"};
  }
  if (p.status.finished() || !p.attempt.active()) return std::nullopt;
  // It could be what keeps training from starting: by its share of a quota, or by holding a ReadWriteOnce claim.
  const bool slow = holdsVolume && p.attempt.pods.placedTime && !p.attempt.run.runningTime &&
                    p.isDue(*p.attempt.pods.placedTime + 2 * kLongestOutage);
  const bool claimsAlone = holdsVolume && std::ranges::any_of(p.seen.pods, [](const auto& entry) {
                             return entry.second.obstacle && !entry.second.deleted() &&
                                    contains(entry.second.obstacle->message, "ReadWriteOncePod");
                           });
  if (slow || claimsAlone || (p.seen.createError && !p.result.replicas.create.empty())) {
    return Explanation{"MakingRoom", "It starts once the replicas have, in case it was in their way"};
  }
  return std::nullopt;
}

// Returns whether the reason is new.
bool explain(Planning& p, const Explanation& why, bool fault) {
  const bool changed = p.setCondition(kCondition, false, why.reason, why.message);
  if (changed && fault) p.warn("TensorBoard" + why.reason, why.message);
  return changed;
}

void keepRunning(Planning& p) {
  BoardRecord& board = p.nextRecords.board;
  const auto found = p.seen.boardPods.find(tensorBoardPod(board.instance));
  const Pod* pod = found != p.seen.boardPods.end() ? &found->second : nullptr;
  const bool lost = pod != nullptr ? pod->terminal || pod->deleted() : board.created;
  const bool outdated = board.fingerprint != p.spec.tensorboard->fingerprint;
  if (outdated || (lost && p.isDue(board.startTime + backOff(board.losses + 2)))) {
    board = {.instance = board.instance + 1,
             .fingerprint = p.spec.tensorboard->fingerprint,
             .startTime = wholeSeconds(p.now),
             .losses = outdated ? 0 : board.losses + 1};
    return keepRunning(p);
  }
  board.created |= pod != nullptr;
  const bool replicasComeFirst = p.attempt.active() && !p.attempt.pods.allCreated && !p.status.finished();
  if (!board.created && !replicasComeFirst) {
    p.result.board.create.push_back(tensorBoardPod(board.instance));
  }

  // A Service starts to route a moment after its pod is ready.
  const bool published = !p.job.status.tensorboard.url.empty();
  if (!lost && pod != nullptr && pod->readySince && (published || p.isDue(*pod->readySince + kTimeToAnswer))) {
    board.losses = 0;
    p.result.boardService = ServiceAction::Check;
    const std::string& url = p.next.tensorboard.url =
        fmt::format("http://{}.{}.svc:{}", tensorBoardServiceName(p.job), p.job.ns, kTensorBoardPort);
    if (p.setCondition(kCondition, true, "Answering", url)) p.tell(kCondition, url);
  } else if (!board.created && p.seen.boardCreateError) {
    explain(p, {"CreateRefused", p.seen.boardCreateError->message}, /*fault=*/true);
  } else if (pod != nullptr && (pod->rejection || pod->obstacle)) {
    const Explanation& obstacle = pod->rejection ? *pod->rejection : *pod->obstacle;
    explain(p, {steadyReason(obstacle.reason), obstacle.message}, /*fault=*/true);
  } else {
    const std::string name = podName(p.job.name, p.job.uid, tensorBoardPod(board.instance));
    explain(p, {"Starting", "It does not answer yet; if that lasts, see the Events of pod " + name}, /*fault=*/false);
  }
}

}  // namespace

void planTensorBoard(Planning& p) {
  BoardRecord& board = p.nextRecords.board;
  p.next.tensorboard.url.clear();
  const auto unwanted = whyNotWanted(p);
  if (!unwanted) {
    keepRunning(p);
  } else {
    const bool hasRun = board.instance > 0;
    const bool changed = (p.spec.tensorboard || hasRun) && explain(p, *unwanted, unwanted->reason == "NoSharedVolume");
    if (changed && hasRun && unwanted->reason != "MakingRoom") p.result.boardService = ServiceAction::Remove;
    board = {.instance = board.instance};
  }
  for (const auto& [id, pod] : p.seen.boardPods) {
    if (!unwanted && id == tensorBoardPod(board.instance)) continue;
    if (pod.gone && !mayBeHidden(p, pod)) p.result.board.forget.push_back(id);
    if (!pod.deleted()) p.result.board.remove.push_back({id});
  }
}

}  // namespace trainingjob
