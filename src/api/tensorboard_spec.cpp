#include "api/tensorboard_spec.h"

#include <algorithm>

#include "api/codec.h"
#include "base/paths.h"
#include "base/text.h"

namespace trainingjob {
namespace {

// The mount of the pod's first container that holds the path. Null when there is none.
const Json& mountHolding(const Json& podTemplate, const std::string& path) {
  static const Json none;
  const Json* deepest = &none;
  const auto& containers = asArray(child(podTemplate, "spec", "containers"));
  for (const Json& mount : asArray(child(containers.empty() ? none : containers.front(), "volumeMounts"))) {
    const std::string& at = asText(child(mount, "mountPath"));
    if (liesUnder(path, at) && at.size() > asText(child(*deepest, "mountPath")).size()) deepest = &mount;
  }
  return *deepest;
}

bool reachableFromAnotherPod(const Json& volume) {
  constexpr std::array kPrivate{"emptyDir", "hostPath",  "ephemeral",   "configMap",
                                "secret",   "projected", "downwardAPI", "image"};
  return volume.size() > 1 && std::ranges::none_of(kPrivate, [&](const char* kind) { return volume.contains(kind); });
}

void findLogVolume(const Spec& spec, TensorBoardSpec& board) {
  const Json chief = parseJson(spec.roles.at(spec.chief().role).podTemplate);
  const Json& mount = mountHolding(chief, board.logDir);
  const CheckpointSpec& checkpoint = spec.checkpoint;
  if (!checkpoint.claimName.empty() && liesUnder(board.logDir, checkpoint.dir) &&
      checkpoint.dir.size() > asText(child(mount, "mountPath")).size()) {
    board.onCheckpointClaim = true;
    return;
  }
  for (const Json& volume : asArray(child(chief, "spec", "volumes"))) {
    if (child(volume, "name") != child(mount, "name") || !reachableFromAnotherPod(volume) ||
        mount.contains("subPathExpr"))
      continue;
    board.volume = dumpJson(volume);
    board.volumeMount = dumpJson(mount);
    return;
  }
  if (!checkpoint.store.empty() && liesUnder(board.logDir, checkpoint.dir)) {
    board.problem = board.logDir +
                    " is on each pod's own disk, since spec.checkpoint.store is set, so TensorBoard cannot "
                    "reach it; set spec.tensorboard.logDir to a URI, or to a folder on a shared volume";
    return;
  }
  board.problem = board.logDir + " is on no volume that another pod can mount; put it on a claim, or give a URI";
}

}  // namespace

TensorBoardSpec readTensorBoard(const Json& json, const Spec& spec) {
  TensorBoardSpec board{.logDir = spec.logDirectory(), .podTemplate = dumpJson(child(json, "template"))};
  codec::decodeField(json, "logDir", board.logDir);
  codec::decodeField(json, "keepSeconds", board.keep);
  if (board.logDir.empty()) {
    board.problem = "There is no log directory; set spec.tensorboard.logDir or spec.checkpoint.claimName";
  } else if (board.logDir.starts_with('/') && mountHolding(child(json, "template"), board.logDir).is_null()) {
    findLogVolume(spec, board);
  }
  const std::string claim =
      board.onCheckpointClaim ? spec.checkpoint.claimName + spec.checkpoint.subPath.value_or("") : "";
  board.fingerprint = shortHash(board.logDir + board.podTemplate + board.volume + board.volumeMount + claim, 12);
  return board;
}

}  // namespace trainingjob
