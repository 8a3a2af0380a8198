#include "cli/convert/pod_template.h"

#include <re2/re2.h>

namespace trainingjob::cli {
namespace {

using Variables = std::vector<std::pair<std::string, std::string>>;

constexpr std::size_t kMaxContainers = 32;
constexpr const char* kChiefHost = "$(TRAINING_CHIEF_HOST)";

std::string processesPerPod(const Field& spec) {
  const Field elastic = spec["elasticPolicy"]["nProcPerNode"];
  const Field field = elastic.present() ? elastic : spec["nprocPerNode"];
  std::string processes = field.json().is_number() ? std::to_string(*field.number(1)) : field.text();
  if (parseNumber<int>(processes).value_or(1) > 1)
    field.warn("becomes PET_NPROC_PER_NODE. Outside torchrun, WORLD_SIZE counts pods and not processes");
  return processes;
}

Variables pyTorchVariables(const KubeflowJob& job, const Field& container) {
  const Field spec = job.root["spec"];
  Variables variables;
  if (const std::string processes = processesPerPod(spec); !processes.empty())
    variables.emplace_back("PET_NPROC_PER_NODE", processes);
  else if (gpuResourceOf(container).empty())
    warnOfOneProcess(container, container.json());
  // A command that asks for the c10d backend would otherwise look for its peers on localhost.
  if (spec["elasticPolicy"].present())
    variables.emplace_back("PET_RDZV_ENDPOINT", std::string(kChiefHost) + ":$(MASTER_PORT)");
  return variables;
}

Variables kubeflowVariables(const KubeflowJob& job, Role role) {
  const std::string port = std::to_string(job.port());
  switch (job.kind.framework) {
    case Framework::PyTorch: return pyTorchVariables(job, job.roles.at(role).container);
    case Framework::JAX:
      return {{"COORDINATOR_ADDRESS", kChiefHost},
              {"COORDINATOR_PORT", port},
              {"NUM_PROCESSES", "$(JAX_NUM_PROCESSES)"},
              {"PROCESS_ID", "$(JAX_PROCESS_ID)"}};
    case Framework::XGBoost:
      return {{"MASTER_ADDR", kChiefHost},
              {"MASTER_PORT", "$(DMLC_TRACKER_PORT)"},
              {"WORLD_SIZE", "$(DMLC_NUM_WORKER)"},
              {"RANK", "$(DMLC_TASK_ID)"}};
    case Framework::MPI:
      // A CUDA image would otherwise be given every GPU of the launcher's node.
      if (role == Role::Chief && !job.launcherWorks()) return {{"NVIDIA_VISIBLE_DEVICES", "void"}};
      return {};
    case Framework::MXNet:
      if (role != Role::Worker) return {{"DMLC_USE_KUBERNETES", "1"}};
      return {{"DMLC_USE_KUBERNETES", "1"}, {"DMLC_WORKER_ID", "$(TRAINING_INDEX)"}};
    default: return {};
  }
}

// Ours come first, so that the user's can refer to them.
Json environmentOf(const KubeflowJob& job, Role role) {
  const Field own = job.roles.at(role).container["env"];
  Variables added = kubeflowVariables(job, role);
  for (const Field& entry : own.items()) {
    const std::string name = entry["name"].text();
    std::erase_if(added, [&](const auto& variable) { return variable.first == name; });
    if (std::ranges::count(job.kind.variables, name) > 0)
      entry.warn("this " + name + " wins over the operator's, where Kubeflow's would have won; remove it if unsure");
  }
  Json env = Json::array();
  for (const auto& [name, value] : added) env.push_back({{"name", name}, {"value", value}});
  for (const Field& entry : own.items()) env.push_back(entry.json());
  return env;
}

}  // namespace

void checkContainer(const Field& container) {
  for (const char* key : {"name", "image"}) {
    if (container[key].text().empty()) container[key].fail("is missing");
  }
  for (const char* key : {"command", "args"}) {
    for (const Field& word : container[key].items()) word.text();
  }
  for (const Field& entry : container["env"].items()) entry["value"].text();
}

void warnOfPodSettings(const Field& podTemplate) {
  const Field pod = podTemplate["spec"];
  for (const std::string key : {"restartPolicy", "hostname", "subdomain"}) {
    if (pod[key].present()) pod[key].warn("the operator sets " + key + ", whatever the template says");
  }
  if (pod["hostNetwork"].flag()) {
    pod["hostNetwork"].warn(
        "is kept, but a pod that listens reserves the job's port, so no two such pods share a node, and its "
        "host name is the node's");
  }
  const Field scheduler = pod["schedulerName"];
  if (scheduler.present() && scheduler.text() != "default-scheduler" && scheduler.text() != "volcano")
    scheduler.warn("is kept, but no PodGroup is made unless you set scheduling.gang");
  if (const Field group = podTemplate["metadata"]["annotations"]["scheduling.k8s.io/group-name"]; group.present())
    group.warn("is kept, but under scheduling.gang the pods join a PodGroup of the job's own");
}

void warnOfOneProcess(const Field& source, const Json& container) {
  static const RE2 kSaysHowMany("(?i)nproc[-_]per[-_]node");
  if (!RE2::PartialMatch(dumpJson(container), kSaysHowMany))
    source.warn("with no GPU, torchrun starts one process and not one for each CPU; PET_NPROC_PER_NODE sets it");
}

void mendMounts(const Field& source, Json& podSpec) {
  const auto hasVolume = [&](const Json& mount) {
    const auto isItsVolume = [&](const Json& volume) { return child(volume, "name") == child(mount, "name"); };
    if (std::ranges::any_of(asArray(child(podSpec, "volumes")), isItsVolume)) return true;
    const std::string& name = asText(child(mount, "name"));
    source.warn(
        "the mount of " + name + " is left out, since " +
        (contains(name, "ssh") ? "no keys for ssh are needed" : "no volume has that name; add both if it is needed"));
    return false;
  };
  for (const char* kind : {"initContainers", "containers"}) {
    if (!child(podSpec, kind).is_array()) continue;
    for (Json& container : podSpec[kind]) {
      if (child(container, "volumeMounts").is_array())
        std::erase_if(container["volumeMounts"].get_ref<Json::array_t&>(), std::not_fn(hasVolume));
    }
  }
}

void standInForSshServer(const Field& source, Json& container) {
  for (const char* key : {"command", "args", "readinessProbe", "livenessProbe", "startupProbe"}) {
    if (!child(container, key).is_null())
      source.warn("a worker needs no sshd, so its command and its probes are left out");
    container.erase(key);
  }
}

std::string gpuResourceOf(const Field& container) {
  for (const Field& limit : container["resources"]["limits"].members()) {
    if (limit.key().ends_with("/gpu") && limit.json() != 0 && limit.json() != "0") return limit.key();
  }
  return "";
}

Json convertTemplate(const KubeflowJob& job, Role role) {
  const Field& trainer = job.roles.at(role).container;
  const Field source = job.roles.at(role).field["template"];
  source.warnOfAllBut({"metadata", "spec"});
  warnOfPodSettings(source);
  const bool isMpi = job.kind.framework == Framework::MPI;
  if (trainer["command"].items().empty() && isMpi && role == Role::Chief)
    trainer.warn(
        "has no command, so its args run without the image's entrypoint; repeat that as command if it is needed");
  Json containers = Json::array({trainer.json()});
  const Field list = source["spec"]["containers"];
  for (const Field& container : list.items()) {
    checkContainer(container);
    if (container.key() == trainer.key()) continue;
    container.warn(container["name"].text() +
                   " is a sidecar: it gets none of the job's variables, and its exit is ignored");
    containers.push_back(container.json());
  }
  if (containers.size() > kMaxContainers) list.fail("may have at most " + std::to_string(kMaxContainers));
  if (isMpi && role == Role::Worker) standInForSshServer(trainer, containers[0]);
  if (Json env = environmentOf(job, role); !env.empty()) containers[0]["env"] = std::move(env);

  Json result{{"spec", source["spec"].json()}};
  result["spec"]["containers"] = std::move(containers);
  mendMounts(source["spec"], result["spec"]);
  if (source["metadata"].present()) result["metadata"] = source["metadata"].json();
  return result;
}

}  // namespace trainingjob::cli
