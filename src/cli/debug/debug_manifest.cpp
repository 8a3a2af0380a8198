#include "cli/debug/debug_manifest.h"

#include <re2/re2.h>

#include "api/kueue.h"
#include "api/names.h"
#include "base/text.h"
#include "cli/home/reader_manifest.h"
#include "cli/run/earlier_save.h"
#include "cli/shell_words.h"

namespace trainingjob::cli {
namespace {

void eraseIf(Json& list, const auto& test) {
  if (list.is_array()) std::erase_if(list.get_ref<Json::array_t&>(), test);
}

void setDefaultList(Json& object, const char* key) {
  if (!object[key].is_array()) object[key] = Json::array();
}

bool setsVariable(const Json& container, const std::string& name) {
  return std::ranges::any_of(asArray(child(container, "env")),
                             [&](const Json& each) { return child(each, "name") == name; });
}

// Kubernetes' $(NAME) becomes the shell's variable. It leaves an unknown name alone, such as that of a shell's command.
std::string forShell(const std::string& word, const Json& container) {
  static const RE2 kPiece(R"((?s)\$\((\w+)\)|(\$\$|.))", RE2::Latin1), kOfAVariable("[A-Z_][A-Z0-9_]*");
  std::string line, plain;
  re2::StringPiece rest(word);
  for (std::string name, other; RE2::Consume(&rest, kPiece, &name, &other);) {
    if (name.empty()) {
      plain += other.front();
    } else if (RE2::FullMatch(name, kOfAVariable) || setsVariable(container, name)) {
      line += (plain.empty() ? "" : shellWord(std::exchange(plain, ""))) + "\"$" + name + "\"";
    } else {
      plain += "$(" + name + ")";
    }
  }
  return plain.empty() && !line.empty() ? line : line + shellWord(plain);
}

std::string commandLineOf(const Json& container) {
  std::string line;
  if (asArray(child(container, "command")).empty())
    return "echo 'Type the entrypoint of the image: the job has no command.' >&2; false";
  for (const char* key : {"command", "args"}) {
    for (const Json& word : asArray(child(container, key))) line += " " + forShell(asText(word), container);
  }
  return line.substr(1);
}

bool outlivesPod(const Json& mount, const Json& pod) {
  return std::ranges::any_of(asArray(child(pod, "volumes")),
                             [&](const Json& volume) {
                               return child(volume, "name") == child(mount, "name") && !volume.contains("emptyDir") &&
                                      !volume.contains("ephemeral");
                             }) &&
         !liesUnder(asText(child(mount, "mountPath")), "/dev");
}

// A sidecar may copy the empty checkpoint folder over the real one, and a probe would end the shell.
void keepOnlyWhatAShellNeeds(Json& pod) {
  pod["containers"] = Json::array({pod["containers"][0]});
  // One that fills none of the pod's own disks could only fail on a volume that is read-only.
  setDefaultList(pod, "initContainers");
  eraseIf(pod["initContainers"], [&](const Json& each) {
    const auto lasts = [&](const Json& mount) { return outlivesPod(mount, pod); };
    return child(each, "restartPolicy") == "Always" || std::ranges::all_of(asArray(child(each, "volumeMounts")), lasts);
  });
  for (const char* key : {"readinessGates", "activeDeadlineSeconds", "topologySpreadConstraints"}) pod.erase(key);
  pod["terminationGracePeriodSeconds"] = 1;
  Json& trainer = pod["containers"][0];
  for (const char* key : {"args", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "ports"})
    trainer.erase(key);
  trainer["command"] = {kSupervisorInPod, "idle", std::to_string(kLongestDebugShell.count())};
}

// It keeps the limits, so that it fails as the replica did, and asks for little, so that it holds no machine.
void giveUpDevices(Json& container) {
  Json limits = Json::object();
  for (const char* key : {"cpu", "memory", "ephemeral-storage"}) {
    if (const Json& limit = child(container, "resources", "limits", key); !limit.is_null()) limits[key] = limit;
  }
  container["resources"] = {{"limits", limits}, {"requests", {{"cpu", "1m"}, {"memory", "1Mi"}}}};
  // Many images would otherwise see all of the node's GPUs.
  eraseIf(container["env"], [](const Json& each) { return child(each, "name") == "NVIDIA_VISIBLE_DEVICES"; });
  container["env"].push_back({{"name", "NVIDIA_VISIBLE_DEVICES"}, {"value", "void"}});
}

std::vector<Json*> containersOf(Json& pod) {
  std::vector<Json*> containers{&pod["containers"][0]};
  for (Json& container : pod["initContainers"]) containers.push_back(&container);
  return containers;
}

// Returns the innermost mount that holds the path, narrowed to it, if that outlives a pod.
std::optional<Json> lastingMountOf(const std::string& path, const Json& pod) {
  const auto pathOf = [](const Json& mount) { return plainPath(asText(child(mount, "mountPath"))); };
  Json found;
  for (const Json& mount : asArray(child(pod.at("containers").at(0), "volumeMounts"))) {
    if (liesUnder(path, pathOf(mount)) && pathOf(mount).size() >= pathOf(found).size()) found = mount;
  }
  if (!outlivesPod(found, pod)) return std::nullopt;
  const char* key = found.contains("subPathExpr") ? "subPathExpr" : "subPath";
  const std::string below = plainPath("/" + asText(child(found, key)) + plainPath(path).substr(pathOf(found).size()));
  found[key] = below.substr(below.empty() ? 0 : 1);
  return found;
}

void replaceMount(const std::string& path, Json mount, Json& pod) {
  Json& mounts = pod["containers"][0]["volumeMounts"];
  eraseIf(mounts, [&](const Json& each) { return isSamePath(asText(child(each, "mountPath")), path); });
  mount["mountPath"] = path;
  mounts.push_back(std::move(mount));
}

void mountEmptyDisk(const char* name, const std::string& path, Json& pod) {
  pod["volumes"].push_back({{"name", name}, {"emptyDir", Json::object()}});
  replaceMount(path, {{"name", name}}, pod);
}

void reachSave(const Job& job, Json& pod, DebugPlan& plan) {
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  const auto& saved = job.status.checkpoint;
  const auto folder = checkpoint.isFolder() ? lastingMountOf(checkpoint.dir, pod) : std::nullopt;
  plan.save = saved ? saved->path : checkpoint.resumeFrom;
  if (saved && (checkpoint.hasHome() || (folder && liesUnder(saved->path, checkpoint.dir)))) {
    const std::string place = placeInFolderOf(job, plan.savePlace = saved->path);
    plan.save = (checkpoint.store.empty() ? kEarlierCheckpoints : inStore(checkpoint, checkpointSubPath(job))) + place;
    if (checkpoint.store.empty()) replaceMount(kEarlierCheckpoints, folder.value(), pod);
  } else if (saved && saved->path.starts_with('/') && !lastingMountOf(saved->path, pod)) {
    throw std::runtime_error("its last save was on its pod's own disk");
  }
  if (checkpoint.store.empty() || !isInBucket(plan.save)) return;
  plan.saveUri = plan.save;
  plan.save = firstCheckpointOf({.store = checkpoint.store, .resumeFrom = plan.saveUri});
  mountEmptyDisk("debug-save", kEarlierCheckpoints, pod);
}

void shieldSaves(const Job& job, Json& pod, DebugPlan& plan) {
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  if (!checkpoint.claimName.empty()) {
    pod["volumes"].push_back(
        {{"name", kCheckpointVolume}, {"persistentVolumeClaim", {{"claimName", checkpoint.claimName}}}});
    replaceMount(checkpoint.dir, {{"name", kCheckpointVolume}, {"subPath", checkpointSubPath(job)}}, pod);
  }
  try {
    reachSave(job, pod, plan);
  } catch (const std::runtime_error& error) {
    plan.save = plan.savePlace = "";
    plan.whyNoSave = error.what();
  }
  if (checkpoint.isFolder()) mountEmptyDisk("debug-checkpoints", checkpoint.dir, pod);
  for (Json* container : containersOf(pod)) {
    setDefaultList(*container, "volumeMounts");
    for (Json& mount : (*container)["volumeMounts"]) {
      if (outlivesPod(mount, pod)) mount["readOnly"] = true;
    }
  }
}

// They come first, since the template's own may refer to them.
void giveVariables(const std::map<std::string, std::string>& variables, Json& container) {
  setDefaultList(container, "env");
  for (auto [name, value] : variables) {
    RE2::GlobalReplace(&value, R"(\$)", "$$");
    if (!setsVariable(container, name))
      container["env"].insert(container["env"].begin(), Json{{"name", name}, {"value", value}});
  }
}

Json debugSpec(const Json& old, const Job& job, const DebugPlan& plan, Json podTemplate, int gpus) {
  Json spec{
      {"template", std::move(podTemplate)},
      {"roles", {{nameOf(job.spec.chief().role), gpus > 0 ? Json{{"gpus", gpus}} : Json::object()}}},
      {"recovery", {{"maxRestarts", 0}, {"stallTimeoutSeconds", 0}, {"onDivergence", "Ignore"}, {"warmStart", false}}},
      {"activeDeadlineSeconds", kLongestDebugShell.count()},
      {"ttlSecondsAfterFinished", 0}};
  for (const char* key : {"framework", "port", "gpuResource", "sharedMemory", "code"}) {
    if (old.contains(key)) spec[key] = old[key];
  }
  // The script's own ray.init() then starts a Ray, which the shell need not wait for.
  if (job.spec.framework == Framework::Ray) spec.erase("framework");
  if (spec.contains("code")) spec["code"].erase("awaitPickUp");
  if (job.spec.checkpoint.dir.empty()) return spec;
  spec["checkpoint"] = {{"existing", "Ignore"}, {"keepCopy", false}, {"saveGraceSeconds", 0}};
  if (job.spec.checkpoint.isFolder()) spec["checkpoint"]["dir"] = job.spec.checkpoint.dir;
  if (!plan.saveUri.empty()) spec["checkpoint"]["resumeFrom"] = plan.saveUri;
  return spec;
}

}  // namespace

DebugPlan planDebugShell(const Json& object, Replica replica, int gpus) {
  const Job job = jobFromJson(object);
  // A worker may be missing from a job that has shrunk.
  const Role role = job.spec.roles.contains(replica.role) ? replica.role : job.spec.chief().role;
  Json podTemplate = job.templateOf(role);
  const Json launcher = runsOnlyInChief(job.spec.framework) ? job.templateOf(job.spec.chief().role) : podTemplate;
  DebugPlan plan{.command = commandLineOf(launcher["spec"]["containers"][0])};
  Json& pod = podTemplate["spec"];
  keepOnlyWhatAShellNeeds(pod);
  if (gpus == 0) {
    for (const char* key : {"resourceClaims", "resources"}) pod.erase(key);
    for (Json* container : containersOf(pod)) giveUpDevices(*container);
  }
  shieldSaves(job, pod, plan);
  if (!job.spec.checkpoint.claimName.empty()) preferNodeOfJob(job.name, pod);
  giveVariables({{"TRAINING_JOB", job.name},
                 {"TRAINING_ROLE", nameOf(replica.role)},
                 {"TRAINING_INDEX", std::to_string(replica.index)},
                 {"TRAINING_RESUME_FROM", plan.save}},
                pod["containers"][0]);
  Json marks = identityMarksOf(child(podTemplate, "metadata"));
  if (const Json& all = child(podTemplate, "metadata", "annotations"); all.is_object()) marks["annotations"] = all;
  podTemplate["metadata"] = std::move(marks);

  constexpr std::size_t kLongestStem = 40;
  Json metadata{{"generateName", "debug-" + job.name.substr(0, std::min(kLongestStem, job.name.find('.'))) + "-"},
                {"labels", {{kReaderLabel, "debug"}}}};
  if (gpus > 0 && !job.kueueQueue.empty()) metadata["labels"][kueue::kQueueLabel] = job.kueueQueue;
  plan.manifest = {{"apiVersion", kApiVersion},
                   {"kind", kKind},
                   {"metadata", std::move(metadata)},
                   {"spec", debugSpec(object["spec"], job, plan, std::move(podTemplate), gpus)}};
  return plan;
}

}  // namespace trainingjob::cli
