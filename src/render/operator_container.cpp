#include "render/operator_container.h"

#include <algorithm>

#include "render/pod_parts.h"

namespace trainingjob {
namespace {

constexpr const char* kWholeClaim = "/claim";

// In thousandths. Empty unless the request equals the limit.
std::optional<std::int64_t> guaranteedAmount(const Json& resources, const char* name) {
  const auto amountOf = [&](const char* kind) {
    const Json& value = child(resources, kind, name);
    return parseMilliQuantity(value.is_number() ? dumpJson(value) : asText(value));
  };
  const auto limit = amountOf("limits"), request = amountOf("requests");
  return !request || request == limit ? limit : std::nullopt;
}

// The static CPU manager pins whole CPUs to an init container, with no regard to the GPUs that the next container
// needs, and then holds that one to the same NUMA node. A fraction is not pinned. One CPU stays, since a LimitRange may
// allow no less.
void avoidWholeCpus(Json& resources) {
  const std::int64_t cpus = guaranteedAmount(resources, "cpu").value_or(0);
  if (cpus <= 1000 || cpus % 1000 != 0 || !guaranteedAmount(resources, "memory")) return;
  resources["requests"]["cpu"] = resources["limits"]["cpu"] = std::to_string(cpus - 1) + "m";
}

// So neither the pod's QoS class nor its cost to a quota changes.
Json resourcesLike(const Json& container) {
  Json resources = Json::object();
  for (const char* kind : {"requests", "limits"}) {
    for (const char* name : {"cpu", "memory", "ephemeral-storage"}) {
      if (const Json& amount = child(container, "resources", kind, name); !amount.is_null())
        resources[kind][name] = amount;
    }
  }
  avoidWholeCpus(resources);
  return resources;
}

// What holds for the pod's first container.
const Json& securitySetting(const Json& podSpec, const char* key) {
  const Json& own = child(podSpec.at("containers").at(0), "securityContext", key);
  return own.is_null() ? child(podSpec, "securityContext", key) : own;
}

}  // namespace

void useOperatorImage(const SupervisorImage& image, Json& container, Json& podSpec) {
  container["image"] = image.name;
  if (!image.pullPolicy.empty()) container["imagePullPolicy"] = image.pullPolicy;
  for (const std::string& secretName : image.pullSecrets) {
    const Json secret{{"name", secretName}};
    const auto& own = asArray(child(podSpec, "imagePullSecrets"));
    if (std::ranges::find(own, secret) == own.end()) podSpec["imagePullSecrets"].push_back(secret);
  }
}

Json operatorContainer(const char* name, const std::vector<std::string>& arguments, const SupervisorImage& image,
                       Json& podSpec) {
  Json container{{"name", name},
                 {"command", Json::array({kSupervisorInImage})},
                 {"securityContext", restrictedSecurityContext()},
                 {"terminationMessagePolicy", "FallbackToLogsOnError"}};
  for (const std::string& argument : arguments) container["command"].push_back(argument);
  if (child(podSpec, "securityContext", "runAsUser") != 0) container["securityContext"]["runAsNonRoot"] = true;
  useOperatorImage(image, container, podSpec);
  return container;
}

Json operatorInitContainer(const char* name, const std::vector<std::string>& arguments, const SupervisorImage& image,
                           Json& podSpec) {
  Json container = operatorContainer(name, arguments, image, podSpec);
  container["resources"] = resourcesLike(podSpec.at("containers").at(0));
  return container;
}

bool needsOwnCheckpointFolder(const Job& job, const Json& podSpec) {
  const auto isOurs = [](const Json& volume) { return child(volume, "name") == kCheckpointVolume; };
  return std::ranges::any_of(asArray(child(podSpec, "volumes")), isOurs) && !checkpointSubPath(job).empty() &&
         asInteger(securitySetting(podSpec, "runAsUser")) > 0;
}

void runAsTrainingUser(const Json& podSpec, Json& initContainer) {
  if (asInteger(securitySetting(podSpec, "runAsUser")) <= 0) return;
  for (const char* key : {"runAsUser", "runAsGroup"}) {
    if (const Json& id = securitySetting(podSpec, key); !id.is_null()) initContainer["securityContext"][key] = id;
  }
}

void makeCheckpointFolder(const Job& job, const Json& podSpec, Json& initContainer) {
  runAsTrainingUser(podSpec, initContainer);
  initContainer["volumeMounts"].push_back({{"name", kCheckpointVolume}, {"mountPath", kWholeClaim}});
  initContainer["command"].push_back(std::string(kWholeClaim) + "/" + literal(checkpointSubPath(job)));
  if (job.spec.keepsLogs())
    initContainer["command"].push_back(std::string(kWholeClaim) + "/" + keptLogsSubPath(job.name));
}

}  // namespace trainingjob
