#include "render/save_guard.h"

#include "base/paths.h"
#include "render/operator_container.h"
#include "render/pod_parts.h"

namespace trainingjob {

void addSaveGuard(const Job& job, const SupervisorImage& image, Json& podSpec) {
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  const SaveState& saves = job.status.records.saves;
  if (!checkpoint.isFolder() || !checkpoint.store.empty()) return;
  if (!saves.unused || !saves.existingUntil || !checkpoint.refusesExisting() || image.name.empty()) return;
  // By the time that a slow pod starts, the others may have saved, so only what is older than the job counts.
  Json guard = operatorInitContainer(
      kSaveGuardContainer, {"refuse-saves", literal(checkpoint.dir), formatTime(*saves.existingUntil)}, image, podSpec);
  runAsTrainingUser(podSpec, guard);
  const Json& training = podSpec["containers"][0];
  for (Json mount : asArray(child(training, "volumeMounts"))) {
    const std::string path = asText(child(mount, "mountPath"));
    if (!liesUnder(checkpoint.dir, path) && !liesUnder(path, checkpoint.dir)) continue;
    if (mount.contains("subPathExpr")) guard["env"] = child(training, "env");
    mount.erase("mountPropagation");
    guard["volumeMounts"].push_back(std::move(mount));
  }
  // Last, since a sidecar may provide the volume.
  podSpec["initContainers"].push_back(std::move(guard));
}

}  // namespace trainingjob
