#include "launch/residence.h"

#include <algorithm>

#include "api/status_fields.h"
#include "base/paths.h"
#include "launch/references.h"

namespace trainingjob {

template <>
struct codec::Fields<Residence> {
  static void list(auto& value, auto&& field) {
    field("replica", value.seat.replica);
    field("podAttempt", value.seat.podAttempt);
    field("framework", value.seat.framework);
    field("replicas", value.seat.replicas);
    field("slots", value.seat.slots);
    field("gpus", value.seat.gpus);
    field("gpuCount", value.seat.gpuCount);
    field("port", value.seat.port);
    field("service", value.seat.service);
    field("jobUrl", value.seat.jobUrl);
    field("jobUid", value.seat.jobUid);
    field("spare", value.seat.spare);
    field("firstAttempt", value.firstAttempt);
    field("standsBy", value.standsBy);
    field("graceSeconds", value.grace);
    field("stretchedGraceSeconds", value.stretchedGrace);
    field("saveGraceSeconds", value.saveGrace);
    field("saveSignal", value.saveSignal);
    field("restartsAlone", value.restartsAlone);
    field("clearsSharedMemory", value.clearsSharedMemory);
    field("ownValues", value.ownValues);
    field("checkpointDir", value.checkpointDir);
    field("firstCheckpoint", value.firstCheckpoint);
    field("keepsCopy", value.keepsCopy);
    field("saveMemory", value.saveMemory);
  }
};

std::string formatResidence(const Residence& residence) { return dumpJson(codec::encode(residence)); }

std::optional<Residence> parseResidence(std::string_view text) { return codec::tryDecode<Residence>(parseJson(text)); }

bool isPlausible(const Residence& residence, const RunValues& run) {
  constexpr std::size_t kLongestPath = 4096;
  if (!replicaIn(residence.seat, run)) return false;
  const std::string& path = run.resumeFrom;
  if (path.empty() || path == residence.firstCheckpoint) return true;
  return path == printable(path, kLongestPath) &&
         (residence.checkpointDir.empty() || liesUnder(path, residence.checkpointDir));
}

Command commandFor(const Residence& residence, Command given, const std::optional<RunValues>& run) {
  auto& environment = given.environment;
  std::map<std::string, std::string> values;
  for (auto& [name, value] : runVariables(residence.seat, run.value_or(RunValues{}))) {
    if (std::ranges::find(residence.ownValues, name) != residence.ownValues.end()) continue;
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
