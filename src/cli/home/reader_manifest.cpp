#include "cli/home/reader_manifest.h"

#include <re2/re2.h>

#include "api/names.h"

namespace trainingjob::cli {
namespace {

constexpr Seconds kReadersIdleTime = 5min;
constexpr Seconds kReadersDeadline = 24h;
constexpr const char* kReadersTmp = "/tmp";

void copyFields(const Json& from, std::initializer_list<const char*> keys, Json& to) {
  for (const char* key : keys) {
    if (const Json& value = child(from, key); !value.is_null()) to[key] = value;
  }
}

void mountInReader(const char* name, Json volume, const char* path, Json& pod) {
  volume["name"] = name;
  pod["volumes"].push_back(std::move(volume));
  pod["containers"][0]["volumeMounts"].push_back({{"name", name}, {"mountPath", path}});
}

void mountClaim(const Home& home, Json& pod) {
  mountInReader("reader-claim", {{"persistentVolumeClaim", {{"claimName", home.claim}, {"readOnly", true}}}},
                kClaimInReader, pod);
  pod["containers"][0]["volumeMounts"].back()["readOnly"] = true;
  if (!home.job.empty()) preferNodeOfJob(home.job, pod);
}

// A mode that suits a script which runs as root would keep the reader out.
void eraseModes(Json& volume) {
  if (volume.is_object()) {
    for (const char* key : {"defaultMode", "mode"}) volume.erase(key);
  }
  if (!volume.is_structured()) return;
  for (Json& part : volume) eraseModes(part);
}

// Unless the reader has something of its own there.
void addMountAt(const std::string& path, Json mount, Json& mounts) {
  const auto isHidden = [&](const Json& other) { return isSamePath(asText(child(other, "mountPath")), path); };
  if (liesUnder(kSupervisorInImage, path) || std::ranges::any_of(mounts, isHidden)) return;
  mount["mountPath"] = path;
  mounts.push_back(std::move(mount));
}

void takeCredentialFiles(const Json& chiefPod, const Json& trainer, Json& pod) {
  Json& mounts = pod["containers"][0]["volumeMounts"];
  for (Json volume : asArray(child(chiefPod, "volumes"))) {
    if (!volume.contains("secret") && !volume.contains("configMap") && !volume.contains("projected")) continue;
    const std::size_t before = mounts.size();
    for (const Json& mount : asArray(child(trainer, "volumeMounts"))) {
      if (child(mount, "name") != child(volume, "name")) continue;
      const std::string& path = asText(child(mount, "mountPath"));
      addMountAt(path, mount, mounts);
      // The reader has another home folder than the script.
      if (std::string inHome; RE2::FullMatch(path, R"(.*(/\.(?:aws|azure|config)(?:/.*)?))", &inHome))
        addMountAt(kReadersTmp + inHome, mount, mounts);
    }
    eraseModes(volume);
    if (mounts.size() > before) pod["volumes"].push_back(std::move(volume));
  }
}

// Whether a variable speaks of the training container's resources or image, which the reader lacks.
bool wouldBreakReader(const Json& variable, const Json& mounts) {
  static const RE2 ofTheImage("PATH|TMPDIR|LD_.*|NVIDIA_.*|SSL_CERT_(FILE|DIR)|AWS_CA_BUNDLE");
  const auto holdsIt = [&](const Json& mount) {
    return liesUnder(asText(child(variable, "value")), asText(child(mount, "mountPath")));
  };
  const std::string& name = asText(child(variable, "name"));
  const Json& source = child(variable, "valueFrom");
  return name == "HOME" || source.contains("resourceFieldRef") || source.contains("fileKeyRef") ||
         (RE2::FullMatch(name, ofTheImage) && std::ranges::none_of(asArray(mounts), holdsIt));
}

void takeCredentials(const Json& chiefPod, const Json& trainer, Json& pod) {
  mountInReader("reader-tmp", {{"emptyDir", Json::object()}}, kReadersTmp, pod);
  takeCredentialFiles(chiefPod, trainer, pod);
  Json& container = pod["containers"][0];
  copyFields(trainer, {"envFrom"}, container);
  container["env"].push_back({{"name", "HOME"}, {"value", kReadersTmp}});
  for (const Json& variable : asArray(child(trainer, "env"))) {
    if (!wouldBreakReader(variable, child(container, "volumeMounts"))) container["env"].push_back(variable);
  }
}

Json readerPod(const Home& home, const HomeFlags& flags) {
  const Json& chiefPod = child(home.chief, "spec");
  const auto& containers = asArray(child(chiefPod, "containers"));
  const Json trainer = containers.empty() ? Json() : containers.front();
  Json pod = Json::object();
  copyFields(chiefPod,
             {"serviceAccountName", "serviceAccount", "automountServiceAccountToken", "securityContext", "tolerations",
              "imagePullSecrets", "hostAliases", "dnsConfig", "dnsPolicy"},
             pod);
  if (!flags.serviceAccount.empty()) {
    pod.erase("serviceAccount");
    pod["serviceAccountName"] = flags.serviceAccount;
  }
  copyFields(child(trainer, "securityContext"), {"runAsUser", "runAsGroup"}, pod["securityContext"]);
  if (flags.user) pod["securityContext"]["runAsUser"] = *flags.user;
  if (pod["securityContext"].is_null()) pod.erase("securityContext");

  // A bucket is read by rclone.
  const char* memory = home.claim.empty() ? "512Mi" : "128Mi";
  Json container{{"name", "reader"},
                 {"image", kOperatorImageAlias},
                 {"command", {kSupervisorInImage, "idle", std::to_string(kReadersIdleTime.count())}},
                 {"resources",
                  {{"requests", {{"cpu", "10m"}, {"memory", memory}}}, {"limits", {{"cpu", "1"}, {"memory", memory}}}}},
                 {"securityContext",
                  {{"allowPrivilegeEscalation", false},
                   {"runAsNonRoot", child(pod, "securityContext", "runAsUser") != 0},
                   {"capabilities", {{"drop", Json::array({"ALL"})}}},
                   {"seccompProfile", {{"type", "RuntimeDefault"}}}}}};
  // Volumes and annotations may name the container.
  copyFields(trainer, {"name"}, container);
  pod["containers"].push_back(std::move(container));
  if (home.claim.empty()) {
    takeCredentials(chiefPod, trainer, pod);
  } else {
    mountClaim(home, pod);
  }
  for (const std::string& secret : flags.secrets)
    pod["containers"][0]["envFrom"].push_back({{"secretRef", {{"name", secret}}}});
  return pod;
}

}  // namespace

Json identityMarksOf(const Json& metadata) {
  static const RE2 needed(R"((gke-gcsfuse|iam\.gke\.io|azure\.workload\.identity|(eks|iam)\.amazonaws\.com)/.*|)"
                          R"(aadpodidbinding|openshift\.io/required-scc)");
  Json marks = Json::object();
  for (const char* kind : {"labels", "annotations"}) {
    for (const auto& [key, value] : asObject(child(metadata, kind))) {
      if (RE2::FullMatch(key, needed)) marks[kind][key] = value;
    }
  }
  return marks;
}

void preferNodeOfJob(const std::string& jobName, Json& podSpec) {
  const Json term{{"labelSelector", {{"matchLabels", {{kJobLabel, jobName}}}}},
                  {"topologyKey", "kubernetes.io/hostname"}};
  podSpec["affinity"]["podAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"].push_back(
      {{"weight", 100}, {"podAffinityTerm", term}});
}

Json readerManifest(const Home& home, const HomeFlags& flags) {
  return {{"apiVersion", kApiVersion},
          {"kind", kKind},
          {"metadata", {{"generateName", "reader-"}, {"labels", {{kReaderLabel, "true"}}}}},
          {"spec",
           {{"roles", {{"worker", Json::object()}}},
            {"supervise", false},
            {"activeDeadlineSeconds", kReadersDeadline.count()},
            {"ttlSecondsAfterFinished", 0},
            {"template",
             {{"metadata", identityMarksOf(child(home.chief, "metadata"))}, {"spec", readerPod(home, flags)}}}}}};
}

}  // namespace trainingjob::cli
