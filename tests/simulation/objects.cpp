#include "objects.h"

#include <fmt/core.h>

#include "base/json.h"

namespace trainingjob::simulation {
namespace {

std::string stamp(Time time) { return formatTime(wholeSeconds(time)); }

int numberIn(const Json& text) { return parseNumber<int>(asText(text)).value_or(0); }

std::string containerState(const PodObject& pod) {
  if (!pod.termination) return R"({"running":{}})";
  return fmt::format(R"({{"terminated":{{"exitCode":{},"message":{},"startedAt":"{}","finishedAt":"{}"}}}})",
                     pod.termination->code, dumpJson(pod.termination->message), stamp(pod.termination->startedAt),
                     stamp(pod.termination->time));
}

std::string conditions(const PodObject& pod) {
  std::string text;
  if (pod.unreachableAt) {
    text += fmt::format(R"(,{{"type":"ContainersReady","status":"True"}},)"
                        R"({{"type":"Ready","status":"False","lastTransitionTime":"{}"}})",
                        stamp(*pod.unreachableAt));
  }
  if (pod.disruptedAt) {
    text +=
        fmt::format(R"(,{{"type":"DisruptionTarget","status":"True","reason":"{}","lastTransitionTime":"{}"}})",
                    pod.evictedByKubelet ? "TerminationByKubelet" : "EvictionByEvictionAPI", stamp(*pod.disruptedAt));
  }
  return text.erase(0, 1);
}

std::string status(const PodObject& pod) {
  const bool succeeded = pod.termination && pod.termination->code == 0 && !pod.evictedByKubelet;
  const char* phase = pod.terminal ? (succeeded ? "Succeeded" : "Failed") : pod.started ? "Running" : "Pending";
  std::string text = fmt::format(R"({{"phase":"{}","conditions":[{}])", phase, conditions(pod));
  if (pod.evictedByKubelet) text += R"(,"reason":"Evicted","message":"The node was low on resource: memory.")";
  if (pod.started) {
    text += fmt::format(R"(,"containerStatuses":[{{"name":"main","state":{}}}{}])", containerState(pod),
                        pod.sidecar && !pod.terminal ? R"(,{"name":"proxy","state":{"running":{}}})" : "");
  }
  return text + "}";
}

}  // namespace

StatusView viewOf(const Json& status) {
  StatusView view{.phase = asText(child(status, "phase")),
                  .attempt = status.value("attempt", 0),
                  .restarts = status.value("restarts", 0),
                  .launching = child(status, "attemptState", "stage") == "Launching",
                  .attemptFailed = child(status, "attemptState", "failed") == true,
                  .checkpointStep = asInteger(child(status, "checkpoint", "step")).value_or(0),
                  .rejectedStep = asInteger(child(status, "recovery", "rejectedCheckpoint", "step")).value_or(0)};
  for (const Json& failure : asArray(child(status, "failures"))) view.failedPods.push_back(failure.at("pod"));
  return view;
}

PodObject podFrom(const Json& request) {
  const Json& metadata = request.at("metadata");
  const Json& labels = metadata.at("labels");
  const std::string given = dumpJson(metadata);
  PodObject pod{.name = metadata.at("name"),
                .jobUid = metadata.at("ownerReferences").at(0).at("uid"),
                .id = {numberIn(labels.at(kAttemptLabel)),
                       {fromName<Role>(asText(labels.at(kRoleLabel))).value(), numberIn(labels.at(kIndexLabel))},
                       numberIn(child(metadata, "annotations", kReplacementAnnotation))},
                .givenMetadata = given.substr(1, given.size() - 2),
                .supervised = request.at("spec").contains("initContainers"),
                .sidecar = request.at("spec").at("containers").size() > 1};
  for (const Json& variable : request.at("spec").at("containers").at(0).at("env")) {
    if (asText(variable.at("name")) != "TRAINING_RESUME_FROM") continue;
    const std::string& path = asText(child(variable, "value"));
    pod.resumeStep = parseNumber<int>(path.substr(path.rfind('/') + 1)).value_or(0);
  }
  return pod;
}

std::string toJson(const JobObject& job) {
  return fmt::format(R"({{"metadata":{{"namespace":"ns","name":"job","uid":"{}","resourceVersion":"{}",)"
                     R"("generation":{}}},"spec":{{{},"suspend":{}}},"status":{}}})",
                     job.uid, job.version, job.generation, job.spec, job.suspend, job.status);
}

std::string toJson(const PodObject& pod) {
  const std::string deletion = pod.deletedAt
                                   ? fmt::format(R"(,"deletionTimestamp":"{}","deletionGracePeriodSeconds":{})",
                                                 stamp(*pod.deletedAt + kGrace), kGrace.count())
                                   : "";
  return fmt::format(R"({{"metadata":{{{},"uid":"{}","resourceVersion":"{}","creationTimestamp":"{}"{}}},)"
                     R"("spec":{{"nodeName":"{}"{}}},"status":{}}})",
                     pod.givenMetadata, pod.uid, pod.version, stamp(pod.createdAt), deletion, pod.bound ? "node" : "",
                     pod.supervised ? R"(,"initContainers":[{"name":"trainingjob-supervisor"}])" : "", status(pod));
}

}  // namespace trainingjob::simulation
