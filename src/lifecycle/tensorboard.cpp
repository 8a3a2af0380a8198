#include "lifecycle/tensorboard.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "lifecycle/group.h"
#include "lifecycle/status/summary.h"

namespace trainingjob {
namespace {

constexpr const char* kCondition = "TensorBoardReady";
constexpr Duration kFirstRetry = 10s;
constexpr Duration kLongestRetry = 5min;
// A Service starts to route a moment after its pod is ready.
constexpr Duration kRoutingDelay = 2s;
constexpr Duration kSlowStart = 2min;

std::optional<Explanation> whyNotWanted(const Planning& p) {
  const auto& board = p.spec.tensorboard;
  if (!board) return Explanation{"Removed", "spec.tensorboard is not set"};
  if (p.status.completionTime && p.reached(*p.status.completionTime + board->keep)) {
    return Explanation{"Expired", "The job finished more than spec.tensorboard.keepSeconds ago"};
  }
  if (!board->problem.empty()) return Explanation{"NoSharedVolume", board->problem};
  const bool holdsVolume = board->onCheckpointClaim || !board->volume.empty();
  // A claim can bind for good to the zone or node of the first pod that uses it, which must be a replica.
  if (holdsVolume && !p.status.tensorboard && !p.attempt.pods.placedTime && !p.status.finished()) {
    return Explanation{"MakingRoom", "It starts once a replica has found a node"};
  }
  if (p.status.finished() || !p.attempt.active()) return std::nullopt;
  // It could be what keeps training from starting: by its share of a quota, or by holding a ReadWriteOnce claim.
  const bool slow = holdsVolume && p.attempt.pods.placedTime && !p.attempt.run.runningTime &&
                    p.reached(*p.attempt.pods.placedTime + kSlowStart);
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
  TensorBoardStatus& board = p.status.tensorboard ? *p.status.tensorboard : p.status.tensorboard.emplace();
  const auto found = p.seen.boardPods.find(tensorBoardPod(board.instance));
  const Pod* pod = found != p.seen.boardPods.end() ? &found->second : nullptr;
  const bool lost = pod != nullptr ? pod->terminal || pod->deleted() : board.created;
  const bool outdated = board.fingerprint != p.spec.tensorboard->fingerprint;
  if (outdated || (lost && p.reached(board.startTime + exponentialDelay(kFirstRetry, board.losses, kLongestRetry)))) {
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

  const auto& stored = p.job.status.tensorboard;
  const bool published = stored && !stored->url.empty();
  if (!lost && pod != nullptr && pod->readySince && (published || p.reached(*pod->readySince + kRoutingDelay))) {
    board.losses = 0;
    p.result.boardService = ServiceAction::Check;
    board.url = fmt::format("http://{}.{}.svc:{}", tensorBoardServiceName(p.job), p.job.ns, kTensorBoardPort);
    if (p.setCondition(kCondition, true, "Answering", board.url)) p.tell(kCondition, board.url);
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
  auto& board = p.status.tensorboard;
  if (board) board->url.clear();
  const auto unwanted = whyNotWanted(p);
  if (!unwanted) {
    keepRunning(p);
  } else {
    const bool changed = (p.spec.tensorboard || board) && explain(p, *unwanted, unwanted->reason == "NoSharedVolume");
    if (changed && board && unwanted->reason != "MakingRoom") p.result.boardService = ServiceAction::Remove;
    if (board) board = {.instance = board->instance};
  }
  for (const auto& [id, pod] : p.seen.boardPods) {
    if (!unwanted && id == tensorBoardPod(board->instance)) continue;
    if (pod.gone && !mayBeHidden(p, pod)) p.result.board.forget.push_back(id);
    if (!pod.deleted()) p.result.board.remove.push_back({id});
  }
}

}  // namespace trainingjob
