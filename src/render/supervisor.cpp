#include "render/supervisor.h"

#include <algorithm>

#include "render/pod_parts.h"

namespace trainingjob {
namespace {

constexpr const char* kInImage = "/usr/local/bin/trainingjob-supervisor";
constexpr const char* kFolder = "/.trainingjob";
constexpr const char* kInPod = "/.trainingjob/supervisor";

Json supervisedCommand(const Job& job, const PodId& id, const Seat& seat, const RunValues& run, const Json& container) {
  const Spec& spec = job.spec;
  const std::string& logPath = asText(child(container, "terminationMessagePath"));
  Json command{kInPod, "run", "--termination-log=" + (logPath.empty() ? "/dev/termination-log" : literal(logPath))};
  if (spec.progress.pattern) command.push_back("--pattern=" + literal(*spec.progress.pattern));
  // One watcher is enough for a shared directory, however many replicas write to it.
  if (id.replica == spec.chief() && spec.checkpoint.dir.starts_with('/'))
    command.push_back("--watch=" + literal(spec.checkpoint.dir));
  // A replacement's peers have long been in DNS, or have finished and left it.
  if (id.replacement == 0) {
    for (const std::string& host : awaitedHosts(seat, run)) command.push_back("--wait-for=" + host);
  }
  command.push_back("--");
  for (const Json& word : asArray(child(container, "command"))) command.push_back(word);
  return command;
}

// The same as the training container's, so that the pod's needs, its QoS class and a quota's verdict stay as they were.
Json installerResources(const Json& container) {
  Json resources = Json::object();
  for (const char* kind : {"requests", "limits"}) {
    for (const char* name : {"cpu", "memory", "ephemeral-storage"}) {
      if (const Json& amount = child(container, "resources", kind, name); !amount.is_null())
        resources[kind][name] = amount;
    }
  }
  return resources;
}

Json installer(const SupervisorImage& image, const Json& podSpec) {
  Json security = restrictedSecurityContext();
  if (child(podSpec, "securityContext", "runAsUser") != 0) security["runAsNonRoot"] = true;
  Json container{{"name", kSupervisorContainer},
                 {"image", image.name},
                 {"command", {kInImage, "install", kInPod}},
                 {"resources", installerResources(podSpec.at("containers").at(0))},
                 {"securityContext", std::move(security)},
                 {"terminationMessagePolicy", "FallbackToLogsOnError"},
                 {"volumeMounts", Json::array({{{"name", kSupervisorContainer}, {"mountPath", kFolder}}})}};
  if (!image.pullPolicy.empty()) container["imagePullPolicy"] = image.pullPolicy;
  return container;
}

}  // namespace

void addSupervisor(const Job& job, const PodId& id, const Seat& seat, const RunValues& run,
                   const SupervisorImage& image, Json& podSpec) {
  if (!job.spec.supervise || image.name.empty() || !job.spec.roles.at(id.replica.role).hasCommand) return;
  Json& container = podSpec["containers"][0];
  container["command"] = supervisedCommand(job, id, seat, run, container);
  mount(podSpec, kSupervisorContainer, {{"emptyDir", Json::object()}}, {{"mountPath", kFolder}, {"readOnly", true}});

  setDefault(podSpec, "initContainers", Json::array());
  Json& initContainers = podSpec["initContainers"];
  initContainers.insert(initContainers.begin(), installer(image, podSpec));
  for (const std::string& name : image.pullSecrets) {
    const Json secret{{"name", name}};
    const auto& own = asArray(child(podSpec, "imagePullSecrets"));
    if (std::ranges::find(own, secret) == own.end()) podSpec["imagePullSecrets"].push_back(secret);
  }
}

}  // namespace trainingjob
