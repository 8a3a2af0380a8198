#include "render/entrypoint.h"

#include <filesystem>

#include "protocol/entrypoint.h"
#include "render/pod_parts.h"

namespace trainingjob {

bool mustFirstProveItsSupervisor(const Job& job) {
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  const SaveState& saves = job.status.records.saves;
  return checkpoint.resumesExisting() && checkpoint.isFolder() && checkpoint.store.empty() && saves.unused &&
         !saves.chiefHeard;
}

bool mayTakeOverEntrypoint(const Json& podSpec, const FirstLaunch& launch) {
  return !launch.setByUser.contains(kLoaderVariable) && child(podSpec, "shareProcessNamespace") != true &&
         child(podSpec, "hostPID") != true;
}

void takeOverEntrypoint(const Job& job, const std::vector<std::string>& options, const Json& deferredArgs, Json& pod) {
  Json& container = pod["spec"]["containers"][0];
  const auto addVariable = [&](const std::string& name, const Json& value) {
    container["env"].push_back({{"name", name}, {"value", value}});
  };
  addVariable(kLoaderVariable, std::filesystem::path(kSupervisorInPod).replace_filename(kEntrypointLibrary).native());
  addVariable(kOptionsVariable, literal(dumpJson(options)));
  const auto& args = asArray(child(container, "args"));
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (deferredArgs[i] != args[i]) addVariable(argumentVariable(args.size() - i), deferredArgs[i]);
  }
  const bool isOnTrial = mustFirstProveItsSupervisor(job);
  pod["metadata"]["annotations"][kEntrypointAnnotation] = isOnTrial ? kCannotSave : "true";
  for (Json& mount : container["volumeMounts"]) {
    const std::string& path = asText(child(mount, "mountPath"));
    if (isOnTrial && (liesUnder(job.spec.checkpoint.dir, path) || liesUnder(path, job.spec.checkpoint.dir)))
      mount["readOnly"] = true;
  }
}

}  // namespace trainingjob
