#include "render/tensorboard.h"

#include "api/names.h"
#include "render/operator_container.h"
#include "render/pod_parts.h"

namespace trainingjob {
namespace {

// TensorBoard would start happily on a directory that it may not read, and show nothing.
constexpr const char* kLauncher = R"(said=$(LC_ALL=C ls "$0" 2>&1)
case $said in *": Permission denied"*) echo "$said" >&2; exit 1 ;; esac
exec tensorboard "$@")";
constexpr int kNobody = 65532;
constexpr const char* kOpenShiftConstraint = "openshift.io/required-scc";
// The starts of the annotations and labels without which a pod gets neither a bucket's mount nor its cloud identity.
constexpr std::array kKeysOfAccess{"gke-gcsfuse/",       "gke-parallelstore/", "azure.workload.identity/",
                                   "iam.amazonaws.com/", "eks.amazonaws.com/", kOpenShiftConstraint};

// Objects merge and lists are joined, but for those that only make sense whole.
void overlay(Json& base, const Json& own) {
  for (const auto& [key, value] : asObject(own)) {
    Json& ours = base[key];
    const bool joined = key == "env" || key == "volumes" || key == "volumeMounts" || key == "imagePullSecrets";
    if (joined && ours.is_array() && value.is_array()) {
      ours.insert(ours.end(), value.begin(), value.end());
    } else if (key == "containers" && !asArray(value).empty()) {
      overlay(ours[0], value[0]);
      ours.insert(ours.end(), value.begin() + 1, value.end());
    } else if (ours.is_object() && value.is_object() && key != "resources" && !key.ends_with("Probe")) {
      overlay(ours, value);
    } else {
      ours = value;
    }
  }
}

Json containerFor(const std::string& logDir, const std::string& image) {
  const Json probe{{"httpGet", {{"path", "/data/environment"}, {"port", kTensorBoardPort}}},
                   {"periodSeconds", 2},
                   {"timeoutSeconds", 5}};
  return {{"name", "tensorboard"},
          {"image", image},
          {"command", {"sh", "-c", literal(kLauncher), literal(logDir)}},
          {"args", {"--logdir=" + literal(logDir), "--bind_all", "--port=" + std::to_string(kTensorBoardPort)}},
          // A CUDA image would otherwise be given every GPU of its node.
          {"env", {{{"name", "HOME"}, {"value", "/tmp"}}, {{"name", "NVIDIA_VISIBLE_DEVICES"}, {"value", "void"}}}},
          {"ports", Json::array({{{"name", "http"}, {"containerPort", kTensorBoardPort}}})},
          {"readinessProbe", probe},
          {"resources",
           {{"requests", {{"cpu", "100m"}, {"memory", "512Mi"}}}, {"limits", {{"cpu", "2"}, {"memory", "2Gi"}}}}},
          {"securityContext", restrictedSecurityContext()},
          {"terminationMessagePolicy", "FallbackToLogsOnError"}};
}

// To read what the chief writes, it runs as the same user and with the same cloud identity.
void takeIdentity(const Json& chief, Json& pod) {
  const Json& chiefSpec = chief.at("spec");
  Json& podSpec = pod["spec"];
  for (const char* key : {"securityContext", "serviceAccountName", "serviceAccount", "imagePullSecrets"}) {
    if (const Json& value = child(chiefSpec, key); !value.is_null()) podSpec[key] = value;
  }
  for (const char* key : {"runAsUser", "runAsGroup", "runAsNonRoot"}) {
    const Json& value = child(chiefSpec.at("containers").at(0), "securityContext", key);
    if (!value.is_null()) podSpec["securityContext"][key] = value;
  }
  for (const char* kind : {"annotations", "labels"}) {
    for (const auto& [key, value] : asObject(child(chief, "metadata", kind))) {
      for (const char* start : kKeysOfAccess) {
        if (key.starts_with(start)) pod["metadata"][kind][key] = value;
      }
    }
  }
  const std::string& constraint = asText(child(chief, "metadata", "annotations", kOpenShiftConstraint));
  // The default image's own user is root. OpenShift's restricted profiles choose a user, and refuse any other.
  if (child(podSpec, "securityContext", "runAsNonRoot") == true && !constraint.starts_with("restricted"))
    setDefault(podSpec["securityContext"], "runAsUser", kNobody);
}

void mountLogs(const Job& job, Json& podSpec) {
  const TensorBoardSpec& board = *job.spec.tensorboard;
  if (board.onCheckpointClaim) {
    mountCheckpoints(job, podSpec);
  } else if (!board.volume.empty()) {
    mount(podSpec, "trainingjob-logs", parseJson(board.volume), parseJson(board.volumeMount));
  } else {
    return;
  }
  podSpec["containers"][0]["volumeMounts"].back()["readOnly"] = true;
}

void dropGpus(const std::string& resource, Json& podSpec) {
  for (Json& container : podSpec["containers"]) {
    for (const char* kind : {"requests", "limits"}) {
      if (!child(container, "resources", kind).is_object()) continue;
      std::erase_if(container["resources"][kind].get_ref<Json::object_t&>(),
                    [&](const auto& entry) { return entry.first == resource || isAccelerator(entry.first); });
    }
  }
}

// This pod may be the job's first to mount the checkpoints.
void addFolderMaker(const Job& job, const SupervisorImage& image, Json& podSpec) {
  if (!job.spec.supervise || image.name.empty() || !needsOwnCheckpointFolder(job, podSpec)) return;
  Json maker = operatorInitContainer("trainingjob-folder", {"make-folder"}, image, podSpec);
  makeCheckpointFolder(job, podSpec, maker);
  podSpec["initContainers"].push_back(std::move(maker));
}

}  // namespace

Json tensorBoardPodOf(const Job& job, const RenderSettings& settings) {
  const TensorBoardSpec& board = *job.spec.tensorboard;
  Json pod{{"metadata", {{"annotations", {{"cluster-autoscaler.kubernetes.io/safe-to-evict", "true"}}}}},
           {"spec",
            {{"automountServiceAccountToken", false},
             {"terminationGracePeriodSeconds", 2},
             {"containers", Json::array({containerFor(board.logDir, settings.tensorBoardImage)})}}}};
  takeIdentity(parseJson(job.spec.roles.at(job.spec.chief().role).podTemplate), pod);
  mount(pod["spec"], "trainingjob-tmp", {{"emptyDir", Json::object()}}, {{"mountPath", "/tmp"}});
  mountLogs(job, pod["spec"]);
  overlay(pod, parseJson(board.podTemplate));
  pod["spec"]["restartPolicy"] = "Always";
  dropGpus(job.spec.gpuResource, pod["spec"]);
  addFolderMaker(job, settings.supervisor, pod["spec"]);
  return pod;
}

}  // namespace trainingjob
