#include "cli/run/run.h"

#include <fmt/core.h>

#include <random>

#include "base/text.h"
#include "cli/home/home.h"
#include "cli/list.h"
#include "cli/manifest_file.h"
#include "cli/run/code_store.h"
#include "cli/run/submit.h"
#include "cli/yaml_writer.h"

namespace trainingjob::cli {
namespace {

std::string randomSuffix() { return shortHash(std::to_string(std::random_device()()), 5); }

Manifest readBase(const std::string& file) {
  if (file.empty()) return {};
  std::vector<Manifest> manifests = readManifests(file);
  if (manifests.size() != 1)
    throw std::runtime_error(
        fmt::format("{} must hold one TrainingJob, and holds {} documents", file, manifests.size()));
  const Json& object = manifests.front().object;
  for (const auto& [key, value] : asObject(object)) {
    const bool fits =
        key == "kind" ? value == kKind : (key == "apiVersion" || key == "metadata" || key == "spec" || key == "status");
    if (!fits)
      throw std::runtime_error(manifests.front().placeOf({key}) +
                               ": this is no TrainingJob, which has its fields under spec");
  }
  return manifests.front();
}

std::string packPresentFolder(RunOptions& options, std::ostream& notes) {
  PackedFolder folder = packFolder(".", options.folder);
  notes << describe(folder);
  options.changes.code = codeSpecOf(folder.bytes);
  return std::move(folder.bytes);
}

void printManifest(const Json& manifest, const RunOptions& options, std::ostream& out, std::ostream& notes) {
  if (options.changes.code) notes << "The code was not stored, so this manifest cannot run by itself.\n";
  out << (options.json ? manifest.dump(2) + '\n' : toYaml(manifest));
}

bool startAndFollow(const Target& target, Session& session, Json manifest, const std::string& packed,
                    const RunOptions& options, std::ostream& out, std::ostream& notes) {
  JobClient client = submit(session, std::move(manifest), packed);
  const Job& job = client.job();
  if (options.detach) {
    out << (options.json ? dumpJson(client.object()) : job.name) << '\n';
    return true;
  }
  notes << fmt::format("Created {} in the namespace {}.\n", job.name, job.ns);
  return followToTheEnd(target, client, out, notes);
}

void checkChanges(const RunOptions& options) {
  checkHomeFlags({options.changes.claim, options.changes.store, options.changes.secrets});
  if (options.json && !options.detach && !options.dryRun)
    throw std::runtime_error("-o json needs --detach or --dry-run");
  for (const auto* texts : {&options.changes.command, &options.changes.env}) {
    if (!std::ranges::all_of(*texts, isUtf8))
      throw std::runtime_error("Kubernetes takes only UTF-8 in a command or a variable");
  }
  if (!isUtf8(options.changes.setup.value_or(""))) throw std::runtime_error("Kubernetes takes only UTF-8 in --setup");
}

}  // namespace

bool runJob(Target target, RunOptions options, std::ostream& out, std::ostream& notes) {
  checkChanges(options);
  options.changes.isFollowed = !options.detach && !options.dryRun;
  const Manifest base = readBase(options.baseFile);
  const std::string suffix = randomSuffix();
  const auto build = [&] {
    try {
      return manifestToRun(base.object, options.changes, suffix);
    } catch (const Json::exception& error) {
      throw std::runtime_error(base.place +
                               ": a field is of the wrong kind, such as a mapping for a list: " + error.what());
    }
  };
  // A mistake in the flags is told before the folder is read.
  options.changes.code.emplace();
  const Json draft = build();
  const bool shipsFolder = !runsOnlyEntrypoints(draft);
  const auto framework = fromName<Framework>(asText(child(draft, "spec", "framework")));
  if (!shipsFolder && framework && runsOnlyInChief(*framework))
    throw std::runtime_error("give the whole command after --, since " + nameOf(*framework) + " runs no entrypoint");
  options.changes.code.reset();
  options.changes.keepsResults = true;
  if (!shipsFolder) notes << "With no command after --, the image's entrypoint runs, and this folder is not shipped.\n";
  const std::string packed = shipsFolder ? packPresentFolder(options, notes) : "";
  Json manifest = build();
  notes << whatRolesKeep(manifest, options.changes) << whatALostPodCosts(manifest);
  if (!target.ns.empty()) manifest["metadata"]["namespace"] = target.ns;
  target.ns = asText(child(manifest, "metadata", "namespace"));
  if (options.dryRun) {
    printManifest(manifest, options, out, notes);
    return true;
  }
  Session session(target);
  return startAndFollow(target, session, std::move(manifest), packed, options, out, notes);
}

bool rerunJob(const Target& target, RunOptions options, std::ostream& out, std::ostream& notes) {
  checkChanges(options);
  options.changes.isFollowed = !options.detach && !options.dryRun;
  JobClient old(target);
  const std::string packed = options.shipsFolder ? packPresentFolder(options, notes) : "";
  Rerun rerun =
      manifestToRerun(old.object(), options.changes, options.fresh, findJobs(old.session(), {}), randomSuffix());
  notes << rerun.start << '\n' << whatRolesKeep(rerun.manifest, options.changes) << whatALostPodCosts(rerun.manifest);
  if (options.dryRun) {
    printManifest(rerun.manifest, options, out, notes);
    return true;
  }
  return startAndFollow(target, old.session(), std::move(rerun.manifest), packed, options, out, notes);
}

}  // namespace trainingjob::cli
