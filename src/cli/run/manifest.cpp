#include "cli/run/manifest.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <filesystem>

#include "api/names.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/differences.h"
#include "cli/run/earlier_save.h"

namespace trainingjob::cli {
namespace {

void fillIn(Json& field, const Json& value) {
  if (field.is_null()) field = value;
}

// Kubernetes fills in $(NAME), which users want, and turns $$ into $, which they do not.
std::string withDollarsKept(std::string text) {
  RE2::GlobalReplace(&text, R"(\$\$)", "$$$$");
  return text;
}

std::string nameFrom(std::string stem, const std::string& suffix) {
  constexpr std::size_t kLongestStem = 40;
  stem = lowerCase(stem);
  RE2::GlobalReplace(&stem, RE2("[^a-z0-9]+", RE2::Latin1), "-");
  stem.resize(std::min(stem.size(), kLongestStem));
  RE2::GlobalReplace(&stem, "^-|-$", "");
  return (stem.empty() ? "job" : stem) + "-" + suffix;
}

Framework frameworkOf(const std::vector<std::string>& command) {
  const bool launchesRanks = !command.empty() && RE2::FullMatch(command.front(), "(.*/)?(mpirun|mpiexec.*|horovodrun)");
  return launchesRanks ? Framework::MPI : Framework::PyTorch;
}

// The shared one, or those of the roles that have their own.
std::vector<Json*> trainingContainersOf(Json& spec) {
  std::vector<Json*> containers;
  bool sharedIsUsed = false;
  for (Json& role : spec["roles"]) {
    if (role.is_null()) role = Json::object();
    sharedIsUsed |= !role.contains("template");
    if (role.contains("template")) containers.push_back(&role["template"]["spec"]["containers"][0]);
  }
  if (sharedIsUsed) containers.push_back(&spec["template"]["spec"]["containers"][0]);
  return containers;
}

bool givesOnlyArguments(const JobChanges& changes) {
  return !changes.command.empty() && changes.command[0].starts_with('-');
}

Json imageOf(const Json& container) { return child(container, "image"); }

Json commandOf(const Json& container) {
  const Json both = Json::array({child(container, "command"), child(container, "args")});
  return both[0].is_null() && both[1].is_null() ? Json() : both;
}

// The job's own image or command is that of the first of these: the shared template, a role that trains and lacks
// one, the workers, and the chief. Where only the chief has a command, it is the chief's.
Json ofTheJob(Json (*valueOf)(const Json&), const Json& spec) {
  const auto framework = fromName<Framework>(asText(child(spec, "framework"))).value_or(Framework::Generic);
  std::optional<Json> found;
  for (const char* name : {"chief", "worker"}) {
    const Json& role = child(spec, "roles", name);
    if (role.is_null()) continue;
    const Json value = valueOf(child(role.contains("template") ? role : spec, "template", "spec", "containers").at(0));
    if (!role.contains("template") || runsOnlyInChief(framework)) return value;
    if (!found || !found->is_null()) found = value;
  }
  return found.value_or(Json());
}

// The containers whose image or command a flag replaces: those that have the job's own, or none.
std::vector<Json*> takersOf(Json (*valueOf)(const Json&), Json& spec) {
  std::vector<Json*> containers = trainingContainersOf(spec);
  const Json usual = ofTheJob(valueOf, spec);
  std::erase_if(containers, [&](const Json* each) { return !valueOf(*each).is_null() && valueOf(*each) != usual; });
  return containers;
}

void eraseFromList(Json& object, const char* list, const char* key, const std::string& value) {
  if (!child(object, list).is_array()) return;
  std::erase_if(object[list].get_ref<Json::array_t&>(), [&](const Json& entry) { return child(entry, key) == value; });
}

void setVariable(const std::string& assignment, Json& container) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw std::runtime_error("--env needs NAME=VALUE, and got " + printable(assignment, 100));
  const Json entry{{"name", assignment.substr(0, equals)}, {"value", withDollarsKept(assignment.substr(equals + 1))}};
  // In its old place, since later variables may refer to it.
  for (Json& known : container["env"]) {
    if (child(known, "name") != entry["name"]) continue;
    known = entry;
    return;
  }
  container["env"].push_back(entry);
}

void addSecret(const std::string& name, Json& container) {
  const Json source{{"secretRef", {{"name", name}}}};
  Json& sources = container["envFrom"];
  // The last one wins.
  if (sources.is_array()) std::erase(sources.get_ref<Json::array_t&>(), source);
  sources.push_back(source);
}

bool savesNowhere(const Json& spec) {
  return std::ranges::all_of(std::array{"claimName", "store", "dir"},
                             [&](const char* key) { return child(spec, "checkpoint", key).is_null(); });
}

void changeHome(const JobChanges& changes, Json& spec) {
  if (changes.claim.empty() && changes.store.empty()) return;
  Json& checkpoint = spec["checkpoint"];
  checkpoint[changes.claim.empty() ? "store" : "claimName"] = changes.claim.empty() ? changes.store : changes.claim;
  checkpoint.erase(changes.claim.empty() ? "claimName" : "store");
  // With a home, the script saves in a folder.
  if (isInBucket(asText(child(checkpoint, "dir")))) checkpoint.erase("dir");
}

// A chief must not wait for a plugin that has gone, such as the one that made an earlier job.
void choosePickUp(bool isFollowed, Json& spec) {
  if (!child(spec, "code").is_object()) return;
  spec["code"].erase("awaitPickUp");
  if (isFollowed && savesNowhere(spec)) spec["code"]["awaitPickUp"] = true;
}

void changeRoles(const JobChanges& changes, Json& roles) {
  const bool hasChief = roles.contains("chief") && child(roles, "chief", "replicas") != 0;
  if (changes.nodes || roles.empty()) roles["worker"]["replicas"] = changes.nodes.value_or(1) - (hasChief ? 1 : 0);
  for (const char* role : {"chief", "worker"}) {
    if (changes.gpus && roles.contains(role)) roles[role]["gpus"] = *changes.gpus;
  }
}

// A path such as ./output is in the shipped folder. With nothing mounted there, it is kept as that folder is.
void changeCheckpointDir(const std::string& typed, const std::string& codeDir, Json& spec) {
  if (typed.starts_with('/') || contains(typed, "://")) {
    spec["checkpoint"]["dir"] = typed;
    return;
  }
  if (child(spec, "code", "digest").is_null())
    throw std::runtime_error("this job has no shipped folder, so --checkpoint-dir needs an absolute path or a URI");
  const std::string dir = plainPath((std::filesystem::path(codeDir) / typed).lexically_normal().native());
  if (typed.starts_with('~') || !liesUnder(dir, codeDir) || isSamePath(dir, codeDir))
    throw std::runtime_error("--checkpoint-dir needs a folder inside this one, such as ./output, or an absolute path");
  const auto mountsIt = [&](const Json* container) {
    return std::ranges::any_of(asArray(child(*container, "volumeMounts")),
                               [&](const Json& mount) { return liesUnder(dir, asText(child(mount, "mountPath"))); });
  };
  const std::vector<Json*> containers = trainingContainersOf(spec);
  if (!savesNowhere(spec) || std::ranges::any_of(containers, mountsIt)) {
    spec["checkpoint"]["dir"] = dir;
    return;
  }
  for (Json* container : containers) setVariable("TRAINING_CHECKPOINT_DIR=" + dir, *container);
}

void applyChanges(const JobChanges& changes, Json& spec) {
  changeRoles(changes, spec["roles"]);
  if (changes.framework) spec["framework"] = nameOf(*changes.framework);
  changeHome(changes, spec);
  if (changes.setup) spec["setup"] = *changes.setup;
  if (changes.setup == "") spec.erase("setup");
  if (changes.keepsResults) fillIn(spec["code"], Json::object());
  if (changes.code) spec["code"].update({{"digest", changes.code->digest}, {"parts", changes.code->parts}});
  const std::string codeDir = spec.value("/code/dir"_json_pointer, CodeSpec().dir);
  if (!changes.checkpointDir.empty()) changeCheckpointDir(changes.checkpointDir, codeDir, spec);
  choosePickUp(changes.isFollowed, spec);
  if (changes.code && isSamePath(asText(child(spec, "checkpoint", "dir")), codeDir))
    throw std::runtime_error("the code is at " + printable(codeDir, 512) +
                             ", so checkpoints need another folder, such as one inside it");
  for (Json* container : trainingContainersOf(spec)) {
    fillIn((*container)["name"], "train");
    for (const std::string& assignment : changes.env) setVariable(assignment, *container);
    for (const std::string& secret : changes.secrets) addSecret(secret, *container);
    // Or the image's own copy of the script would run.
    if (changes.code && !liesUnder(asText(child(*container, "workingDir")), codeDir)) container->erase("workingDir");
  }
  for (Json* container : takersOf(imageOf, spec)) {
    if (!changes.image.empty()) (*container)["image"] = changes.image;
  }
  if (changes.command.empty()) return;
  for (Json* container : takersOf(commandOf, spec)) {
    if (givesOnlyArguments(changes) && container->contains("command"))
      throw std::runtime_error("give the whole command after --, beginning with its program");
    container->erase("args");
    // A flag is no program, so it is for the image's entrypoint.
    Json& command = (*container)[givesOnlyArguments(changes) ? "args" : "command"] = Json::array();
    std::ranges::transform(changes.command, std::back_inserter(command), withDollarsKept);
  }
}

// Without what the cluster has added, so that the output of `kubectl get` serves too.
Json copyOf(const Json& job) {
  Json copy{{"apiVersion", kApiVersion}, {"kind", kKind}, {"metadata", Json::object()}, {"spec", child(job, "spec")}};
  for (const char* key : {"namespace", "labels", "annotations"}) {
    if (!child(job, "metadata", key).is_null()) copy["metadata"][key] = job["metadata"][key];
  }
  return copy;
}

// The same for all jobs that save in one folder.
std::string savingPlaceOf(const Job& job) {
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  if (!checkpoint.store.empty()) return inStore(checkpoint, checkpointSubPath(job));
  return plainPath(checkpoint.claimName.empty() ? checkpoint.dir : checkpoint.claimName + "/" + checkpointSubPath(job));
}

void forgetEarlierStart(Json& spec) {
  for (const char* key : {"resumeFrom", "existing"}) spec["checkpoint"].erase(key);
  for (Json* container : trainingContainersOf(spec))
    eraseFromList(*container, "volumeMounts", "mountPath", kEarlierCheckpoints);
}

std::string goOnInSameFolder(const Job& old, Json& spec) {
  const auto& saved = old.status.checkpoint;
  Json& checkpoint = spec["checkpoint"];
  if (old.spec.checkpoint.hasHome()) checkpoint["subPath"] = checkpointSubPath(old);
  const bool canScan = old.spec.supervise &&
                       (old.spec.roles.at(old.spec.chief().role).hasCommand || old.status.records.saves.chiefHeard);
  const bool choseItsStart = !old.spec.checkpoint.refusesExisting() && !old.spec.checkpoint.resumesExisting();
  if (!saved && (choseItsStart || !old.spec.checkpoint.canBeScanned() || !canScan))
    return fmt::format("{} has no checkpoint, so this starts as that did.", old.name);
  // The scan of the folder then chooses among its saves. Only a supervisor can look into a bucket.
  if (old.spec.checkpoint.isFolder() || (old.spec.checkpoint.canBeScanned() && canScan)) {
    if (saved) checkpoint.erase("resumeFrom");
    checkpoint["existing"] = nameOf(ExistingSaves::Resume);
  } else if (saved) {
    checkpoint["resumeFrom"] = saved->path;
  }
  return fmt::format("It goes on in the folder of {}, from the newest save there.", old.name);
}

// Returns where the new job has the old one's folder.
std::string reachFolderOf(const Job& old, Json& spec) {
  if (!old.spec.checkpoint.store.empty()) return inStore(old.spec.checkpoint, checkpointSubPath(old));
  const Json mount{{"name", kCheckpointVolume},
                   {"mountPath", kEarlierCheckpoints},
                   {"subPath", checkpointSubPath(old)},
                   {"readOnly", true}};
  for (Json* container : trainingContainersOf(spec)) (*container)["volumeMounts"].push_back(mount);
  return kEarlierCheckpoints;
}

std::string branchOff(const Job& old, Json& spec) {
  const auto& saved = old.status.checkpoint;
  if (!saved && old.spec.checkpoint.existing == ExistingSaves::Resume) {
    throw std::runtime_error(
        fmt::format("{} has not yet found the save that it is to go on from; delete it, and rerun the job "
                    "that it came from, or add --fresh",
                    old.name));
  }
  if (!saved) return fmt::format("{} has no checkpoint, so this starts as that did.", old.name);
  forgetEarlierStart(spec);
  std::string path = reachFolderOf(old, spec);
  try {
    path += placeInFolderOf(old, saved->path);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(error.what() + std::string("; --fresh starts without it"));
  }
  spec["checkpoint"]["resumeFrom"] = path;
  return fmt::format(
      "It starts from {} of {}, which the script must load from $TRAINING_RESUME_FROM, {}, and saves in a folder of "
      "its own.{}",
      saved->path, old.name, path,
      old.status.finished() || old.spec.suspend
          ? ""
          : " The old job must not delete that save first; to be sure, suspend it.");
}

// `given` is a start that the old job's user chose, such as pretrained weights, which is no save of an earlier job.
void startAfresh(const std::string& given, Json& spec) {
  forgetEarlierStart(spec);
  if (!given.empty()) spec["checkpoint"]["resumeFrom"] = given;
}

// Two jobs in one folder overwrite and delete each other's saves.
std::string chooseStart(const Job& old, const std::string& givenStart, const JobChanges& changes, bool fresh,
                        const std::vector<Job>& others, Json& spec) {
  const CheckpointSpec& checkpoint = old.spec.checkpoint;
  if (checkpoint.dir.empty()) return old.name + " has no spec.checkpoint, so this starts afresh.";
  const bool hasHome = checkpoint.hasHome();
  if (!hasHome && old.status.checkpoint && !liesUnder(old.status.checkpoint->path, checkpoint.dir)) {
    startAfresh(givenStart, spec);
    return old.name + " saved in its working folder, with no claim or store to keep that, so this starts afresh.";
  }
  const bool changesHome = (!changes.claim.empty() && changes.claim != checkpoint.claimName) ||
                           (!changes.store.empty() && !isSamePath(changes.store, checkpoint.store));
  const std::string newDir = asText(child(spec, "checkpoint", "dir"));
  const bool movesAway =
      changesHome || (!hasHome && !changes.checkpointDir.empty() && !isSamePath(newDir, checkpoint.dir));
  const auto user = std::ranges::find_if(others, [&](const Job& job) {
    return job.name != old.name && job.status.phase != Phase::Failed && savingPlaceOf(job) == savingPlaceOf(old);
  });
  // A new job could not tell the saves that followed a divergence from the sound ones.
  const bool isFree = old.status.finished() && user == others.end() && old.status.records.recovery.divergences.empty();
  spec["checkpoint"].erase("subPath");
  if (fresh && (hasHome || movesAway)) {
    startAfresh(givenStart, spec);
    return "It starts afresh, in a folder of its own.";
  }
  if (changesHome) {
    throw std::runtime_error(fmt::format("the old checkpoint is not {}; add --fresh",
                                         changes.claim.empty() ? "in that store" : "on that claim"));
  }
  if (hasHome) return isFree && old.status.phase == Phase::Failed ? goOnInSameFolder(old, spec) : branchOff(old, spec);
  if (movesAway) {
    if (old.status.checkpoint) spec["checkpoint"]["resumeFrom"] = old.status.checkpoint->path;
    return "It starts where " + old.name + " has got to, and saves in " + newDir + ".";
  }
  if (isFree && !fresh) return goOnInSameFolder(old, spec);
  throw std::runtime_error(
      fmt::format("the new job would overwrite the saves of {} in {}; give it another --checkpoint-dir",
                  user != others.end() ? user->name : old.name, printable(checkpoint.dir, 512)));
}

}  // namespace

Json manifestToRun(const Json& base, const JobChanges& changes, const std::string& suffix) {
  Json manifest = copyOf(base);
  if (manifest["metadata"].contains("annotations")) manifest["metadata"]["annotations"].erase(kRunIdAnnotation);
  const std::string &named = asText(child(base, "metadata", "name")),
                    &prefix = asText(child(base, "metadata", "generateName"));
  std::string name = changes.name.empty() ? named : changes.name;
  if (name.empty())
    name = nameFrom(prefix.empty() ? (givesOnlyArguments(changes) ? "" : scriptOf(changes.command)) : prefix, suffix);
  manifest["metadata"]["name"] = name;
  Json& spec = manifest["spec"];
  applyChanges(changes, spec);
  fillIn(spec["framework"], nameOf(frameworkOf(changes.command)));
  for (const Json* container : trainingContainersOf(spec)) {
    if (child(*container, "image").is_null()) throw std::runtime_error("name an image with --image");
  }
  return manifest;
}

Rerun manifestToRerun(const Json& old, const JobChanges& changes, bool fresh, const std::vector<Job>& others,
                      const std::string& suffix) {
  const Job job = jobFromJson(old);
  if (!job.unreadable.empty()) throw std::runtime_error(printable(job.unreadable, 1000));
  Json manifest = copyOf(old);
  Json& metadata = manifest["metadata"];
  // Tools such as Helm and Argo CD would take the new job for theirs, and may prune it.
  static const RE2 bookkeeping(
      R"((kubectl\.kubernetes\.io|.*helm\.sh|.*argoproj\.io|.*fluxcd\.io|trainingjob\.dev)/.*|app\.kubernetes\.io/(instance|managed-by))");
  constexpr const char* kFirstOfLine = "trainingjob.dev/rerun-of";
  const std::string first = asText(child(old, "metadata", "labels", kFirstOfLine));
  for (const char* key : {"labels", "annotations"}) {
    if (!metadata.contains(key)) continue;
    std::erase_if(metadata[key].get_ref<Json::object_t&>(),
                  [](const auto& entry) { return RE2::FullMatch(entry.first, bookkeeping); });
  }
  metadata["labels"][kFirstOfLine] = first.empty() ? job.name : first;
  metadata["name"] = changes.name.empty() ? nameFrom(first.empty() ? job.name : first, suffix) : changes.name;
  Json& spec = manifest["spec"];
  spec.erase("suspend");
  applyChanges(changes, spec);
  // A save in a bucket looks like any other URI, so a later --fresh must be told that it is one.
  constexpr const char* kEarlierSave = "trainingjob.dev/earlier-save";
  const std::string& from = job.spec.checkpoint.resumeFrom;
  const bool isSave = child(old, "metadata", "annotations", kEarlierSave) == from ||
                      liesUnder(from, kEarlierCheckpoints) || liesUnder(from, job.spec.checkpoint.dir);
  const std::string givenStart = isSave ? "" : from;
  std::string start = chooseStart(job, givenStart, changes, fresh, others, spec);
  if (const std::string& chosen = asText(child(spec, "checkpoint", "resumeFrom"));
      !chosen.empty() && chosen != givenStart)
    metadata["annotations"][kEarlierSave] = chosen;
  const Job next = jobFromJson(manifest);
  if (!job.spec.checkpoint.dir.empty() && !fresh && savingPlaceOf(next) == savingPlaceOf(job))
    metadata["annotations"][kRunIdAnnotation] = job.runId();
  const bool resumes = job.status.checkpoint && !fresh &&
                       (next.spec.checkpoint.resumesExisting() || next.spec.checkpoint.resumeFrom != givenStart);
  if (resumes && (!changes.command.empty() || !changes.env.empty() || changes.code))
    start += " A resumed optimizer keeps its old settings, such as the learning rate; to change those, add --fresh.";
  return {std::move(manifest), printable(start, 2 * kMaxMessageBytes)};
}

bool runsOnlyEntrypoints(Json manifest) {
  return std::ranges::all_of(trainingContainersOf(manifest["spec"]), [](const Json* container) {
    return !container->contains("command") && !liesUnder(asText(child(*container, "workingDir")), CodeSpec().dir);
  });
}

std::string whatRolesKeep(const Json& manifest, const JobChanges& changes) {
  Json given = Json::array();
  std::ranges::transform(changes.command, std::back_inserter(given), withDollarsKept);
  std::string lines;
  for (const auto& [name, role] : asObject(child(manifest, "spec", "roles"))) {
    if (!role.contains("template")) continue;
    const Json& container = child(role, "template", "spec", "containers").at(0);
    if (!changes.image.empty() && child(container, "image") != changes.image)
      lines += printable("The " + name + " role keeps its own image.", 200) + "\n";
    if (!given.empty() && child(container, givesOnlyArguments(changes) ? "args" : "command") != given)
      lines += printable("The " + name + " role keeps its own command.", 200) + "\n";
  }
  return lines;
}

std::string whatALostPodCosts(const Json& manifest) {
  if (!savesNowhere(child(manifest, "spec"))) return "";
  const bool isAlone = jobFromJson(manifest).spec.trainers() == 1;
  return fmt::format("With no --claim and no --store, a lost pod costs this job all its steps so far.{}\n",
                     isAlone ? " Saves in the working folder still serve a restart in place." : "");
}

}  // namespace trainingjob::cli
