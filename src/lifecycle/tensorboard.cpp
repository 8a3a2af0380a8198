#include "lifecycle/tensorboard.h"

#include <fmt/core.h>

#include "lifecycle/summary.h"

namespace trainingjob {
namespace {

constexpr const char* kCondition = "TensorBoardReady";
constexpr Duration kShortestLife = 10s;
// A Service starts to route a moment after its pod is ready.
constexpr Duration kRoutingDelay = 2s;
constexpr Duration kSlowStart = 2min;

std::optional<Explanation> whyNotWanted(Planning& p) {
  const auto& board = p.spec.tensorboard;
  if (!board) return Explanation{"Removed", "spec.tensorboard is not set"};
  if (p.status.completionTime && p.reached(*p.status.completionTime + board->keep)) {
    return Explanation{"Expired", "The job finished more than spec.tensorboard.keepSeconds ago"};
  }
  if (!board->problem.empty()) return Explanation{"NoSharedVolume", board->problem};
  if (p.status.finished() || !p.attemptActive()) return std::nullopt;
  // It could be what keeps training from starting: by its share of a quota, or by holding a ReadWriteOnce claim.
  const bool holdsVolume = board->onCheckpointClaim || !board->volume.empty();
  const bool slow =
      holdsVolume && p.attempt.placedTime && !p.attempt.runningTime && p.reached(*p.attempt.placedTime + kSlowStart);
  if (slow || (p.seen.createError && !p.result.replicas.create.empty())) {
    return Explanation{"MakingRoom", "It starts once the replicas have, in case it was in their way"};
  }
  return std::nullopt;
}

void explain(Planning& p, const Explanation& why, bool fault) {
  if (p.setCondition(kCondition, false, why.reason, why.message) && fault)
    p.warn("TensorBoard" + why.reason, why.message);
}

void keepRunning(Planning& p) {
  TensorBoardStatus& board = p.status.tensorboard ? *p.status.tensorboard : p.status.tensorboard.emplace();
  const auto found = p.seen.boardPods.find(tensorBoardPod(board.instance));
  const Pod* pod = found != p.seen.boardPods.end() ? &found->second : nullptr;
  const bool lost = pod != nullptr ? pod->terminal || pod->deleted() : board.created;
  const bool outdated = board.fingerprint != p.spec.tensorboard->fingerprint;
  if (outdated || (lost && p.reached(board.startTime + kShortestLife))) {
    board = {.instance = board.instance + 1,
             .fingerprint = p.spec.tensorboard->fingerprint,
             .startTime = wholeSeconds(p.now)};
    return keepRunning(p);
  }
  board.created |= pod != nullptr;
  if (!board.created && (p.attempt.stage != Stage::Launching || p.status.finished())) {
    p.result.board.create.push_back(tensorBoardPod(board.instance));
  }

  if (!lost && pod != nullptr && pod->readySince && p.reached(*pod->readySince + kRoutingDelay)) {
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
    if (p.spec.tensorboard || board) explain(p, *unwanted, unwanted->reason == "NoSharedVolume");
    p.result.removeBoardService = board && !board->fingerprint.empty() && unwanted->reason != "MakingRoom";
    if (board) board = {.instance = board->instance};
  }
  for (const auto& [id, pod] : p.seen.boardPods) {
    if (!unwanted && id == tensorBoardPod(board->instance)) continue;
    if (pod.gone) p.result.board.forget.push_back(id);
    if (!pod.deleted()) p.result.board.remove.push_back({id});
  }
}

}  // namespace trainingjob
