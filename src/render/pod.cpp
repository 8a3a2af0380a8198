#include <set>

#include "base/text.h"
#include "launch/launch.h"
#include "render/avoidance.h"
#include "render/code.h"
#include "render/host_port.h"
#include "render/metadata.h"
#include "render/notifier.h"
#include "render/operator_container.h"
#include "render/pod_group.h"
#include "render/pod_parts.h"
#include "render/render.h"
#include "render/scout.h"
#include "render/supervisor.h"
#include "render/tensorboard.h"

namespace trainingjob {
namespace {

constexpr const char* kTokenDirectory = "/var/run/secrets/trainingjob.dev";
constexpr const char* kCaAnnotation = "trainingjob.dev/report-ca";

RunValues firstRunOf(const Job& job, const PodId& id) {
  // A replica that is replaced in mid-attempt starts from the newest checkpoint, not from the attempt's.
  const Attempt& attempt = job.status.records.attempt;
  const bool late = attempt.timesReplaced(id.replica) > 0 && job.status.checkpoint;
  return {job.status.attempt, late ? job.status.checkpoint->path : attempt.run.resumeFrom, attempt.pods.kept};
}

Variables trainingVariables(const Job& job, const PodIdentity& identity, const RunValues& run,
                            const RenderSettings& settings) {
  const std::string tokenFile = std::string(kTokenDirectory) + "/token";
  Variables variables{{"TRAINING_JOB", job.name},
                      {"TRAINING_RUN_ID", job.runId()},
                      {"TRAINING_ROLE", nameOf(identity.replica.role)},
                      {"TRAINING_WORKERS", std::to_string(identity.replicasOf(Role::Worker))},
                      {"TRAINING_CHECKPOINT_DIR", job.spec.checkpoint.dir},
                      {"TRAINING_LOG_DIR", job.spec.logDirectory()},
                      {"TRAINING_REPORT_TOKEN_FILE", tokenFile},
                      {"KUBEFLOW_TRAINER_SERVER_TOKEN", tokenFile},
                      {"PYTHONUNBUFFERED", "1"}};
  // A spare's is one of the variables of a run.
  if (!identity.spare)
    variables.emplace(variables.begin() + 2, "TRAINING_INDEX", std::to_string(identity.replica.index));
  if (!settings.reportCa.empty()) {
    for (const char* name : {"TRAINING_REPORT_CA_FILE", "KUBEFLOW_TRAINER_SERVER_CA_CERT"})
      variables.emplace_back(name, std::string(kTokenDirectory) + "/ca.crt");
  }
  for (auto& variable : runVariables(identity, run)) variables.push_back(std::move(variable));
  return variables;
}

std::set<std::string> variablesSetIn(const Json& container) {
  const Json& env = child(container, "env");
  if (!env.is_null() && !env.is_array()) throw InvalidTemplate("env must be a list");
  std::set<std::string> names;
  for (const Json& entry : asArray(env)) names.insert(asText(child(entry, "name")));
  return names;
}

// Ours come first, so that the user's can refer to them.
void addVariables(const Variables& variables, const std::set<std::string>& setByUser, Json& container) {
  const Json own = std::move(container["env"]);
  Json& env = container["env"];
  for (const auto& [name, value] : variables) {
    if (!setByUser.contains(name)) env.push_back({{"name", name}, {"value", literal(value)}});
  }
  for (const Json& entry : asArray(own)) env.push_back(entry);
}

void setGpus(const std::string& resource, int gpus, Json& container) {
  const Json& limit = child(container, "resources", "limits", resource);
  if (parseQuantity(limit.is_number() ? dumpJson(limit) : asText(limit)).value_or(0) == gpus) return;
  Json& resources = container["resources"];
  resources["limits"][resource] = std::to_string(gpus);
  // A request for an extended resource must equal the limit, which it defaults to.
  if (child(resources, "requests").is_object()) resources["requests"].erase(resource);
}

void addReportCredentials(const std::string& ca, Json& pod) {
  Json sources = Json::array({{{"serviceAccountToken", {{"audience", kReportAudience}, {"path", "token"}}}}});
  // A pod cannot mount a Secret of the operator's namespace, but it can mount an annotation of its own.
  if (!ca.empty()) {
    pod["metadata"]["annotations"][kCaAnnotation] = ca;
    const std::string field = std::string("metadata.annotations['") + kCaAnnotation + "']";
    const Json file{{"path", "ca.crt"}, {"fieldRef", {{"fieldPath", field}}}};
    sources.push_back({{"downwardAPI", {{"items", Json::array({file})}}}});
  }
  mount(pod["spec"], "trainingjob-token", {{"projected", {{"sources", std::move(sources)}}}},
        {{"mountPath", kTokenDirectory}, {"readOnly", true}});
}

void addVolumes(const Job& job, Role role, Json& podSpec) {
  if (const auto size = job.status.sharedMemory.find(role); size != job.status.sharedMemory.end()) {
    mount(podSpec, kSharedMemoryVolume,
          {{"emptyDir", {{"medium", "Memory"}, {"sizeLimit", formatBytes(size->second)}}}},
          {{"mountPath", "/dev/shm"}});
  }
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  if (!checkpoint.claimName.empty()) mountCheckpoints(job, podSpec);
  if (checkpoint.store.empty()) return;
  // The user may have mounted a faster or a larger disk there.
  const auto isAtDirectory = [&](const Json& each) {
    return liesUnder(checkpoint.dir, asText(child(each, "mountPath")));
  };
  if (std::ranges::none_of(asArray(child(podSpec["containers"][0], "volumeMounts")), isAtDirectory))
    mount(podSpec, "trainingjob-own-disk", {{"emptyDir", Json::object()}}, {{"mountPath", checkpoint.dir}});
  if (firstCheckpointOf(checkpoint) != checkpoint.resumeFrom)
    mount(podSpec, "trainingjob-earlier-save", {{"emptyDir", Json::object()}}, {{"mountPath", kEarlierCheckpoints}});
}

// Moving one replica to a cheaper node restarts them all.
void holdOffAutoscalers(Json& pod) {
  Json& annotations = pod["metadata"]["annotations"];
  setDefault(annotations, "karpenter.sh/do-not-disrupt", "true");
  // GKE Autopilot starts no Spot node for a pod that has this.
  const std::string wishes =
      dumpJson({child(pod, "spec", "nodeSelector"), child(pod, "spec", "affinity", "nodeAffinity")});
  if (!contains(wishes, "cloud.google.com/gke-spot") && !contains(wishes, "autopilot-spot"))
    setDefault(annotations, "cluster-autoscaler.kubernetes.io/safe-to-evict", "false");
}

void setMetadata(const Job& job, const PodId& id, Json& pod) {
  pod["apiVersion"] = "v1";
  pod["kind"] = "Pod";
  Json& metadata = pod["metadata"];
  claimForJob(job, podName(job.name, job.uid, id), metadata);
  for (const auto& [label, value] : labelsOf(job.name, id)) metadata["labels"][label] = value;
  metadata["labels"].erase(kStandbyLabel);
  if (standsBy(job.status, id)) metadata["labels"][kStandbyLabel] = "true";
  Json& annotations = metadata["annotations"];
  annotations[kContainerAnnotation] = child(pod["spec"]["containers"][0], "name");
  annotations.erase(kReplacementAnnotation);
  if (id.replacement > 0) annotations[kReplacementAnnotation] = std::to_string(id.replacement);
  setDefault(annotations, "kubectl.kubernetes.io/default-container", Json(annotations[kContainerAnnotation]));
}

void setPodSpec(const Job& job, const PodId& id, Json& podSpec) {
  podSpec["restartPolicy"] = "Never";
  podSpec["hostname"] = hostName(id.replica, id.attempt);
  podSpec["subdomain"] = serviceName(job);
  // With no grace, a delete removes the pod from the API while it still runs, and the next attempt would overlap.
  if (child(podSpec, "terminationGracePeriodSeconds") == 0) podSpec["terminationGracePeriodSeconds"] = 1;
  // A projected token needs the name, which only an admission plugin would fill in.
  if (!podSpec.contains("serviceAccount")) setDefault(podSpec, "serviceAccountName", "default");
  if (child(podSpec, "hostNetwork") == true) setDefault(podSpec, "dnsPolicy", "ClusterFirstWithHostNet");
  addVolumes(job, id.replica.role, podSpec);
}

Json replicaPodOf(const Job& job, const PodId& id, const RenderSettings& settings, const MarkedNodes& marked) {
  const RoleSpec& role = job.spec.roles.at(id.replica.role);
  Json pod = parseJson(role.podTemplate);
  addReportCredentials(settings.reportCa, pod);
  setPodSpec(job, id, pod["spec"]);
  keepOffNodes(job, marked, pod["spec"]);
  const PodIdentity identity = identityOf(job, id, settings.reportUrl);
  reserveHostPort(job.spec, identity, pod["spec"]);
  if (identity.spare && job.status.records.standbys.areScouts) {
    makeScout(role, settings.supervisor, pod);
    return pod;
  }
  if (identity.spare) preferNodeOfItsOwn(job, pod["spec"]);
  holdOffAutoscalers(pod);
  Json& container = pod["spec"]["containers"][0];
  // A container that its kubelet restarted would hide its failure.
  container.erase("restartPolicy");
  container.erase("restartPolicyRules");
  setDefault(container, "terminationMessagePolicy", "FallbackToLogsOnError");
  if (!role.gpuLimit.empty()) setGpus(role.gpuLimit, role.gpus, container);
  if (child(container, "image") == kOperatorImageAlias) useOperatorImage(settings.supervisor, container, pod["spec"]);
  addCode(job.spec.code, settings.supervisor, pod["spec"]);
  const FirstLaunch launch{identity, firstRunOf(job, id), variablesSetIn(container)};
  addVariables(trainingVariables(job, launch.identity, launch.run, settings), launch.setByUser, container);
  addSupervisor(job, launch, settings.supervisor, pod);
  joinPodGroup(job, id, pod);
  return pod;
}

Json unnamedPodOf(const Job& job, const PodId& id, const RenderSettings& settings, const MarkedNodes& marked) {
  if (id.kind == PodKind::Replica) return replicaPodOf(job, id, settings, marked);
  return id.kind == PodKind::TensorBoard ? tensorBoardPodOf(job, settings) : notifierPodOf(job, settings.supervisor);
}

}  // namespace

std::string renderPod(const Job& job, const PodId& id, const RenderSettings& settings, const MarkedNodes& marked) {
  try {
    Json pod = unnamedPodOf(job, id, settings, marked);
    setMetadata(job, id, pod);
    return dumpJson(pod);
  } catch (const Json::exception& error) {
    throw InvalidTemplate(error.what());
  }
}

}  // namespace trainingjob
