#include "api/job.h"

#include <algorithm>

#include "api/kueue.h"
#include "api/migration.h"
#include "api/names.h"
#include "api/spec_fields.h"
#include "api/tensorboard_spec.h"
#include "base/json_pruning.h"
#include "base/text.h"

namespace trainingjob {
namespace {

constexpr std::int64_t kMaxGpus = 1024;

int devicesIn(const Json& limit) { return static_cast<int>(std::min(codec::asQuantity(limit).value_or(0), kMaxGpus)); }

void readGpus(const Json& roleJson, const Json& container, const std::string& gpuResource, RoleSpec& role) {
  const Json& limits = child(container, "resources", "limits");
  std::string resource = gpuResource;
  role.gpus = devicesIn(child(limits, gpuResource));
  if (role.gpus == 0) {
    for (const auto& [name, limit] : asObject(limits)) {
      if (!isAccelerator(name) || devicesIn(limit) == 0) continue;
      role.gpus += devicesIn(limit);
      role.gpuCount = GpuCount::Inferred;
      // A gpuResource that is only the default gives way to the template's.
      if (resource == kUsualGpuResource) resource = name;
    }
  }
  if (!child(roleJson, "gpus").is_null()) {
    codec::decodeField(roleJson, "gpus", role.gpus);
    role.gpuCount = GpuCount::Stated;
    if (resource != kClaimedGpuResource) role.gpuLimit = resource;
  } else if (role.gpus == 0 && !asArray(child(container, "resources", "claims")).empty()) {
    role.gpuCount = GpuCount::Unknown;
  }
  role.hasTpus = role.gpus > 0 && resource == "google.com/tpu";
}

void readMemoryLimit(const Json& podSpec, const Json& container, RoleSpec& role) {
  const auto limitOf = [](const Json& holder) {
    return codec::asQuantity(child(holder, "resources", "limits", "memory")).value_or(0);
  };
  const std::int64_t own = limitOf(container), pods = limitOf(podSpec);
  role.memoryLimitIsThePods = own == 0 && pods > 0;
  if (own > 0 || pods > 0) role.memoryLimit = Bytes{own > 0 ? own : pods};
}

void readTrainingContainer(const Json& container, RoleSpec& role) {
  role.hasCommand = !asArray(child(container, "command")).empty();
  role.mountsSharedMemory = std::ranges::any_of(asArray(child(container, "volumeMounts")), [](const Json& mount) {
    const std::string& path = asText(child(mount, "mountPath"));
    return path == "/dev/shm" || path == "/dev/shm/";
  });
}

void readRole(const Json& specJson, Role name, const std::optional<JobSize>& size, Spec& spec) {
  const Json& json = child(specJson, "roles", nameOf(name));
  if (json.is_null()) return;
  RoleSpec role{.onFailure = traitsOf(name).onFailure};
  codec::decodeField(json, "replicas", role.replicas);
  if (role.replicas < 0 || role.replicas > kMaxReplicas) throw codec::Error(".replicas: is out of range");
  if (name == Role::Worker) {
    spec.workersAsked = role.replicas;
    codec::decodeField(json, "sizes", spec.sizes);
    if (size) role.replicas = std::clamp(size->workers, 0, kMaxReplicas);
  }
  if (role.replicas == 0) return;
  codec::decodeField(json, "slots", role.slots);
  codec::decodeField(json, "spares", role.spares);
  if (role.spares < 0 || role.spares > kMaxSpares) throw codec::Error(".spares: is out of range");

  const Json& podTemplate = child(child(json, "template").is_null() ? specJson : json, "template");
  const auto& containers = asArray(child(podTemplate, "spec", "containers"));
  if (containers.empty()) throw codec::Error(".template: needs a container, here or in spec.template");
  role.podTemplate = dumpJson(podTemplate);
  readTrainingContainer(containers.front(), role);
  role.hasCommand |= runsOnlyInChief(spec.framework) && traitsOf(name).hasRank;
  readGpus(json, containers.front(), spec.gpuResource, role);
  readMemoryLimit(child(podTemplate, "spec"), containers.front(), role);
  codec::decodeField(json, "onFailure", role.onFailure);
  spec.roles[name] = std::move(role);
}

// A change of the number of workers is a resize, and no edit.
std::string fingerprintOf(Json spec, const Status& status) {
  if (status.size && !child(spec, "roles", "worker", "replicas").is_null())
    spec["roles"]["worker"]["replicas"] = status.records.sizing.first;
  std::string fixed;
  for (const char* key : {"framework", "template", "roles", "gpuResource", "port", "checkpoint", "progress",
                          "supervise", "scheduling", "code", "setup"}) {
    if (const Json& value = child(spec, key); !value.is_null()) fixed += key + dumpJson(value);
  }
  return shortHash(fixed, 12);
}

Spec specOf(const Json& object, const Status& status) {
  const auto& size = status.size;
  Spec spec;
  codec::decodeField(object, "spec", spec);
  const Json& json = child(object, "spec");
  for (const Role role : kRoles) {
    try {
      readRole(json, role, size, spec);
    } catch (const codec::Error& error) {
      throw codec::Error(".spec.roles." + nameOf(role) + error.what());
    }
  }
  // An edit of a suspended job has taken its chief away, and given it its first workers.
  if (size && !spec.roles.contains(spec.chief().role)) readRole(json, Role::Worker, std::nullopt, spec);
  if (!spec.roles.contains(spec.chief().role)) throw codec::Error(".spec.roles: needs a chief or a worker");
  if (const Json& board = child(json, "tensorboard"); !board.is_null()) spec.tensorboard = readTensorBoard(board, spec);
  spec.code.keepsResults = child(json, "code").is_object();
  spec.fingerprint = fingerprintOf(json, status);
  return spec;
}

}  // namespace

Json parseJobs(std::string_view text) { return parseJson(withEmptyArrays(text, {"managedFields"})); }

Job jobFromJson(const Json& object) {
  const Json& metadata = child(object, "metadata");
  Job job{.ns = asText(child(metadata, "namespace")),
          .name = asText(child(metadata, "name")),
          .uid = asText(child(metadata, "uid")),
          .resourceVersion = resourceVersionOf(object),
          .generation = asInteger(child(metadata, "generation")).value_or(0),
          .deleting = !child(metadata, "deletionTimestamp").is_null(),
          .kueueQueue = asText(child(metadata, "labels", kueue::kQueueLabel)),
          .kueuePriorityClass = asText(child(metadata, "labels", kueue::kPriorityClassLabel)),
          .stacksRequest = printable(asText(child(metadata, "annotations", kStacksAnnotation)), kMaxLabelLength),
          .saveRequest = printable(asText(child(metadata, "annotations", kSaveAnnotation)), kMaxLabelLength),
          .inheritedRunId = printable(asText(child(metadata, "annotations", kRunIdAnnotation)), kMaxLabelLength)};
  try {
    if (const Json& status = child(object, "status"); isOfEarlierRelease(status)) {
      job.status = migrateStatus(status, specOf(object, {}));
    } else {
      codec::decodeField(object, "status", job.status);
    }
    job.spec = specOf(object, job.status);
  } catch (const codec::Error& error) {
    job.unreadable = error.what() + 1;
  }
  return job;
}

std::string Job::runId() const {
  std::string id = uid;
  std::erase(id, '-');
  return inheritedRunId.empty() ? id : inheritedRunId;
}

Json Job::templateOf(Role role) const { return parseJson(spec.roles.at(role).podTemplate); }

bool ownedBy(const Json& object, const Job& job) {
  return std::ranges::any_of(asArray(child(object, "metadata", "ownerReferences")),
                             [&](const Json& owner) { return asText(child(owner, "uid")) == job.uid; });
}

Json coOwnership(const Job& job) {
  const Json owner{{"apiVersion", kApiVersion}, {"kind", kKind}, {"name", job.name}, {"uid", job.uid}};
  return {{"metadata", {{"ownerReferences", Json::array({owner})}}}};
}

Json statusToJson(const Status& status) {
  Json json = codec::encode(status);
  if (status.progress == ProgressStatus{}) json.erase("progress");
  if (status.spares == SpareCounts{}) json.erase("spares");
  if (status.tensorboard.url.empty()) json.erase("tensorboard");
  return json;
}

std::string statusUpdate(const Job& job, const Status& status) {
  return dumpJson(
      {{"apiVersion", kApiVersion},
       {"kind", kKind},
       {"metadata", {{"name", job.name}, {"uid", job.uid}, {"resourceVersion", std::to_string(job.resourceVersion)}}},
       {"status", statusToJson(status)}});
}

}  // namespace trainingjob
