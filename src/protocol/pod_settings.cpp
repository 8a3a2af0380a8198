#include "protocol/pod_settings.h"

#include <algorithm>

#include "api/codec.h"
#include "base/paths.h"
#include "launch/references.h"

namespace trainingjob {

template <>
struct codec::Fields<PodSettings> {
  static void list(auto& value, auto&& field) {
    field("replica", value.identity.replica);
    field("podAttempt", value.identity.podAttempt);
    field("framework", value.identity.framework);
    field("replicas", value.identity.replicas);
    field("slots", value.identity.slots);
    field("tpuHosts", value.identity.tpuHosts);
    field("gpus", value.identity.gpus);
    field("gpuCount", value.identity.gpuCount);
    field("port", value.identity.port);
    field("service", value.identity.service);
    field("jobUrl", value.identity.jobUrl);
    field("jobUid", value.identity.jobUid);
    field("spare", value.identity.spare);
    field("setup", value.setup);
    field("setupPatienceSeconds", value.setupPatience);
    field("firstAttempt", value.firstAttempt);
    field("standsBy", value.standsBy);
    field("firstKeptPods", value.firstKeptPods);
    field("graceSeconds", value.grace);
    field("stretchedGraceSeconds", value.stretchedGrace);
    field("saveGraceSeconds", value.saveGrace);
    field("saveSignal", value.saveSignal);
    field("restartsAlone", value.restartsAlone);
    field("showsAddresses", value.showsAddresses);
    field("clearsSharedMemory", value.clearsSharedMemory);
    field("ownValues", value.ownValues);
    field("checkpointDir", value.checkpointDir);
    field("firstCheckpoint", value.firstCheckpoint);
    field("keepsCopy", value.keepsCopy);
    field("saveIntervalSeconds", value.saveInterval);
    field("trustsExitCode", value.trustsExitCode);
    field("ignoresDivergence", value.ignoresDivergence);
    field("startsWarm", value.startsWarm);
    field("secretVariables", value.secrets.named);
    field("hasWholeSecret", value.secrets.hasWholeSecret);
    field("plainVariables", value.secrets.plain);
    field("saveMemory", value.saveMemory);
    field("ownDisk", value.ownDisk);
    field("caches", value.caches);
  }
};

std::string formatPodSettings(const PodSettings& settings) { return dumpJson(codec::encode(settings)); }

std::optional<PodSettings> parsePodSettings(std::string_view text) {
  return codec::tryDecode<PodSettings>(parseJson(text));
}

bool isPlausible(const PodSettings& settings, const RunValues& run) {
  constexpr std::size_t kLongestPath = 4096;
  if (!replicaIn(settings.identity, run)) return false;
  const std::string& path = run.resumeFrom;
  if (path.empty() || path == settings.firstCheckpoint) return true;
  const OwnDisk& disk = settings.ownDisk;
  const auto holdsIt = [&](const std::string& folder) { return liesUnder(path, folder); };
  const bool isInWorkingFolder =
      disk.watchesWorkingFolder && holdsIt(disk.workingFolder) && std::ranges::none_of(disk.otherVolumes, holdsIt);
  return path == printable(path, kLongestPath) &&
         (settings.checkpointDir.empty() || holdsIt(settings.checkpointDir) || isInWorkingFolder);
}

Command commandFor(const PodSettings& settings, Command given, const std::optional<RunValues>& run) {
  auto& environment = given.environment;
  std::map<std::string, std::string> values;
  for (auto& [name, value] : runVariables(settings.identity, run.value_or(RunValues{}))) {
    if (std::ranges::find(settings.ownValues, name) != settings.ownValues.end()) continue;
    if (run) environment[name] = std::move(value);
    if (environment.contains(name)) values[name] = environment.at(name);
  }
  std::map<std::string, std::string> filled;
  std::erase_if(environment, [&](const auto& entry) {
    if (!entry.first.starts_with(kTemplatePrefix)) return false;
    filled[entry.first.substr(kTemplatePrefix.size())] = fillPlaceholders(entry.second, values);
    return true;
  });
  for (auto& [name, value] : filled) environment[name] = std::move(value);
  for (std::string& word : given.words) word = fillPlaceholders(word, values);
  return given;
}

}  // namespace trainingjob
