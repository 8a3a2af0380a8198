#include "cli/convert/train_job.h"

#include "api/spec.h"
#include "cli/convert/pod_template.h"
#include "cli/convert/training_job.h"

namespace trainingjob::cli {
namespace {

constexpr int kTrainerPort = 29500;

bool isOfTrainer(const Field& document) { return document["apiVersion"].text().starts_with("trainer.kubeflow.org/"); }

const Field& runtimeOf(const Field& job, std::span<const Field> documents) {
  const Field reference = job["spec"]["runtimeRef"];
  const std::string name = reference["name"].text();
  const std::string kind = reference["kind"].present() ? reference["kind"].text() : "ClusterTrainingRuntime";
  if (name.empty()) reference["name"].fail("is missing");
  for (const Field& document : documents) {
    if (isTrainingRuntime(document) && document["kind"].text() == kind && document["metadata"]["name"].text() == name)
      return document;
  }
  reference.fail("give its runtime too: kubectl get " + kind + " " + name +
                 " -o yaml >runtime.yaml, and add -f runtime.yaml");
}

Framework frameworkOfRuntime(const Field& policy) {
  if (policy["flux"].present()) policy["flux"].fail("Flux has no equal in a TrainingJob; use a runtime for MPI");
  policy.warnOfAllBut({"numNodes", "torch", "mpi", "jax", "xgboost"});
  policy["torch"].warnOfAllBut({"numProcPerNode"});
  for (const auto& [key, framework] : {std::pair{"torch", Framework::PyTorch},
                                       {"mpi", Framework::MPI},
                                       {"jax", Framework::JAX},
                                       {"xgboost", Framework::XGBoost}}) {
    if (policy[key].present()) return framework;
  }
  return Framework::Generic;
}

// As Kubernetes patches a pod: mappings merge, and so do the entries of a list that have one name.
void mergeByName(Json& base, const Json& patch) {
  if (patch.is_object() && base.is_object()) {
    for (const auto& [key, value] : asObject(patch)) {
      if (key == "affinity") base.erase(key);
      mergeByName(base[key], value);
    }
  } else if (patch.is_array() && base.is_array() && !patch.empty() && patch[0].is_object()) {
    for (const Json& entry : patch) {
      const char* key = entry.contains("mountPath") ? "mountPath" : "name";
      const auto same = std::find_if(base.begin(), base.end(), [&](const Json& own) {
        return entry.contains(key) && child(own, key) == entry[key];
      });
      // A variable has a value or a source, and never both.
      if (same != base.end() && (entry.contains("value") || entry.contains("valueFrom"))) *same = entry;
      if (same != base.end()) {
        mergeByName(*same, entry);
      } else {
        base.push_back(entry);
      }
    }
  } else if (!patch.is_null()) {
    base = patch;
  }
}

void mergeField(Json& base, const char* key, const Field& patch) {
  if (patch.present()) mergeByName(base[key], patch.json());
}

// The replicated jobs of a runtime.
struct Parts {
  std::optional<Field> trainer;  // under MPI, the launcher
  std::optional<Field> mpiNode;
  std::vector<std::pair<std::string, Field>> initializers;  // by the key in the job's `initializer`
};

Parts partsOf(const Field& source, const Field& runtime, Framework framework) {
  const Field list = runtime["template"]["spec"]["replicatedJobs"];
  Parts parts;
  for (const Field& part : list.items()) {
    const std::string step =
        part["template"]["metadata"]["labels"]["trainer.kubeflow.org/trainjob-ancestor-step"].text();
    const std::string name = part["name"].text();
    if (name == "node" && framework == Framework::MPI) {
      parts.mpiNode = part;
    } else if (step == "trainer" || name == (framework == Framework::MPI ? "launcher" : "node")) {
      parts.trainer = part;
    } else if (step == "dataset-initializer" || step == "model-initializer") {
      parts.initializers.emplace_back(step.substr(0, step.find('-')), part);
    } else {
      part.warn(name + " has no equal in a TrainingJob, and is left out");
    }
  }
  if (!parts.trainer) parts.trainer = parts.mpiNode;
  if (!parts.trainer) list.fail("has no trainer");
  for (const Field& wanted : source["initializer"].members()) {
    if (std::ranges::count(parts.initializers, wanted.key(), &std::pair<std::string, Field>::first) == 0)
      wanted.warn("is left out, since the runtime has no such initializer");
  }
  return parts;
}

// With the job's patches, and its main container first.
Json podTemplateOf(const Field& source, const Field& part) {
  const Field own = part["template"]["spec"]["template"];
  const std::string name = part["name"].text();
  warnOfPodSettings(own);
  if (own["spec"]["containers"].items().empty()) own["spec"]["containers"].fail("needs a container");
  for (const Field& container : own["spec"]["containers"].items()) checkContainer(container);
  Json pod = own.json();
  for (const Field& patch : source["runtimePatches"].items()) {
    const Field jobSet = patch["trainingRuntimeSpec"]["template"];
    if (jobSet["metadata"].present()) jobSet["metadata"].warn("is left out, since there is no JobSet");
    for (const Field& each : jobSet["spec"]["replicatedJobs"].items()) {
      if (each["name"].text() == name) mergeByName(pod, each["template"]["spec"]["template"].json());
    }
  }
  // Those of the releases 2.0 and 2.1.
  for (const std::string key : {"podSpecOverrides", "podTemplateOverrides"}) {
    for (const Field& patch : source[key].items()) {
      const auto targets = patch["targetJobs"].items();
      if (std::ranges::none_of(targets, [&](const Field& target) { return target["name"].text() == name; })) continue;
      Json fields = patch.json();
      fields.erase("targetJobs");
      mergeByName(key == "podSpecOverrides" ? pod["spec"] : pod, fields);
    }
  }
  auto& containers = pod["spec"]["containers"].get_ref<Json::array_t&>();
  std::ranges::stable_partition(
      containers, [&](const Json& each) { return child(each, "name") == "node" || child(each, "name") == name; });
  if (containers.size() > 1) own["spec"]["containers"].warn("all but the first are sidecars, whose exits are ignored");
  return pod;
}

void addInitializer(const Field& settings, const Field& part, Json from, Json& podSpec) {
  part.warn("an initializer becomes an init container, so every pod runs it, and again when it is replaced");
  Json& container = from["spec"]["containers"][0];
  if (settings["storageUri"].present())
    mergeByName(container["env"], Json::array({{{"name", "STORAGE_URI"}, {"value", settings["storageUri"].text()}}}));
  mergeField(container, "env", settings["env"]);
  if (settings["secretRef"].present()) container["envFrom"].push_back({{"secretRef", settings["secretRef"].json()}});
  podSpec["initContainers"].push_back(container);
  if (from["spec"].contains("volumes")) mergeByName(podSpec["volumes"], from["spec"]["volumes"]);
}

Json trainersTemplate(const Field& source, const Field& runtime, const Parts& parts, const Field& part) {
  const Field trainer = source["trainer"];
  Json pod = podTemplateOf(source, part);
  for (const auto& [key, initializer] : parts.initializers)
    addInitializer(source["initializer"][key], initializer, podTemplateOf(source, initializer), pod["spec"]);
  for (const Field& policy : runtime["template"]["spec"]["volumeClaimPolicies"].items()) {
    policy.warn("each pod gets an emptyDir in place of this claim, so what is written there is lost with the pod");
    for (const Field& claim : policy["templates"].items())
      pod["spec"]["volumes"].push_back({{"name", claim["metadata"]["name"].text()}, {"emptyDir", Json::object()}});
  }
  Json& container = pod["spec"]["containers"][0];
  if (trainer["image"].present()) container["image"] = trainer["image"].text();
  if (trainer["resourcesPerNode"].present()) container["resources"] = trainer["resourcesPerNode"].json();
  for (const Field& entry : trainer["env"].items()) entry["value"].text();
  mergeField(container, "env", trainer["env"]);
  for (const char* key : {"command", "args"}) {
    for (const Field& word : trainer[key].items()) word.text();
    if (trainer[key].present()) container[key] = trainer[key].json();
  }
  if (asText(child(container, "image")).empty()) trainer["image"].fail("is missing, here and in the runtime");
  mendMounts(part, pod["spec"]);
  return pod;
}

void convertProcesses(const Field& trainer, const Field& policy, Framework framework, Json& container) {
  const auto& command = asArray(child(container, "command"));
  if (!command.empty() && command.front() == "tune")
    trainer.warn(
        "Kubeflow chooses TorchTune's recipe, config and rendezvous by the number of nodes; put them into the command");
  if (framework == Framework::XGBoost) trainer.warn("DMLC_NUM_WORKER counts pods, where Kubeflow counts GPUs");
  if (framework != Framework::PyTorch) return;
  const Field processes = (trainer["numProcPerNode"].present() ? trainer : policy["torch"])["numProcPerNode"];
  if (!processes.present() || processes.json() == "auto") {
    if (!contains(dumpJson(child(container, "resources")), "/gpu")) warnOfOneProcess(processes, container);
    return;
  }
  const std::string value = processes.json().is_number() ? std::to_string(*processes.number(1)) : processes.text();
  mergeByName(container["env"], Json::array({{{"name", "PET_NPROC_PER_NODE"}, {"value", value}}}));
}

void convertMpiRoles(const Field& source, const Field& runtime, const Parts& parts, int nodes, Json& spec) {
  const Field policy = runtime["mlPolicy"]["mpi"];
  const bool launcherWorks = policy["runLauncherAsNode"].flag() || !parts.mpiNode;
  const bool hasNoLauncher = parts.mpiNode && &parts.mpiNode->json() == &parts.trainer->json();
  if (hasNoLauncher && !source["trainer"]["command"].present())
    source["trainer"]["command"].fail("is missing, and the runtime has no launcher; give the mpirun command");
  Json& roles = spec["roles"];
  roles["chief"]["template"] = trainersTemplate(source, runtime, parts, *parts.trainer);
  if (parts.mpiNode) {
    if (hasNoLauncher) {
      for (const char* probe : {"readinessProbe", "livenessProbe", "startupProbe"})
        roles["chief"]["template"]["spec"]["containers"][0].erase(probe);
    }
    roles["worker"] = {{"replicas", nodes - (launcherWorks ? 1 : 0)},
                       {"template", trainersTemplate(source, runtime, parts, *parts.mpiNode)}};
    standInForSshServer(*parts.mpiNode, roles["worker"]["template"]["spec"]["containers"][0]);
  }
  // In a runtime, 1 stands for a slot for each GPU.
  auto slots = source["trainer"]["numProcPerNode"].number(1, 1024);
  if (const auto usual = policy["numProcPerNode"].number(1, 1024); !slots && usual > 1) slots = usual;
  for (Json& role : roles) {
    if (slots) role["slots"] = *slots;
  }
  if (launcherWorks) return;
  roles["chief"]["slots"] = 0;
  roles["chief"]["gpus"] = 0;
}

void convertPodGroupPolicy(const Field& job, const Field& policy, Json& spec) {
  for (const auto& [key, gang] : {std::pair{"volcano", Gang::Volcano}, {"coscheduling", Gang::Coscheduling}}) {
    if (!policy[key].present()) continue;
    policy[key].warnOfAllBut({});
    spec["scheduling"]["gang"] = nameOf(gang);
  }
  const Field queue = job["metadata"]["annotations"]["scheduling.volcano.sh/queue-name"];
  if (policy["volcano"].present() && queue.present()) spec["scheduling"]["queue"] = queue.text();
}

}  // namespace

bool isTrainJob(const Field& document) { return isOfTrainer(document) && document["kind"].text() == "TrainJob"; }

bool isTrainingRuntime(const Field& document) {
  return isOfTrainer(document) && document["kind"].text().ends_with("TrainingRuntime");
}

Json trainJobToTrainingJob(const Field& job, std::span<const Field> documents) {
  const Field source = job["spec"];
  job.warnOfAllBut({"apiVersion", "kind", "metadata", "spec"});
  source.warnOfAllBut({"runtimeRef", "trainer", "initializer", "runtimePatches", "podTemplateOverrides",
                       "podSpecOverrides", "suspend", "activeDeadlineSeconds"});
  source["trainer"].warnOfAllBut({"image", "command", "args", "env", "numNodes", "numProcPerNode", "resourcesPerNode"});
  const Field runtime = runtimeOf(job, documents)["spec"];
  runtime["template"]["spec"].warnOfAllBut({"replicatedJobs", "network", "successPolicy", "volumeClaimPolicies"});
  const Framework framework = frameworkOfRuntime(runtime["mlPolicy"]);
  const int nodes = source["trainer"]["numNodes"]
                        .number(1, kMaxReplicas)
                        .value_or(runtime["mlPolicy"]["numNodes"].number(1, kMaxReplicas).value_or(1));

  Json spec{{"framework", nameOf(framework)}};
  if (framework != Framework::MPI && framework != Framework::Generic) spec["port"] = kTrainerPort;
  const Parts parts = partsOf(source, runtime, framework);
  if (framework == Framework::MPI) {
    convertMpiRoles(source, runtime, parts, nodes, spec);
  } else {
    spec["template"] = trainersTemplate(source, runtime, parts, *parts.trainer);
    spec["roles"]["worker"]["replicas"] = nodes;
    convertProcesses(source["trainer"], runtime["mlPolicy"], framework, spec["template"]["spec"]["containers"][0]);
  }
  convertPodGroupPolicy(job, runtime["podGroupPolicy"], spec);
  convertSuspend(job, source["suspend"], spec);
  if (const int seconds = source["activeDeadlineSeconds"].number(0).value_or(0); seconds > 0)
    spec["activeDeadlineSeconds"] = seconds;
  job["kind"].warn("the first node alone decides success, and a failure that may pass restarts all nodes");
  return {{"apiVersion", "trainingjob.dev/v1"},
          {"kind", "TrainingJob"},
          {"metadata", convertMetadata(job["metadata"])},
          {"spec", spec}};
}

}  // namespace trainingjob::cli
