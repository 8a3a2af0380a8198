#include "objects.h"

#include <fmt/core.h>

#include "api/kueue.h"
#include "base/json.h"
#include "base/text.h"
#include "checkpoints/names.h"

namespace trainingjob::simulation {
namespace {

std::string stamp(Time time) { return formatTime(wholeSeconds(time)); }

int numberIn(const Json& text) { return parseNumber<int>(asText(text)).value_or(0); }

std::string containerState(const PodObject& pod) {
  if (!pod.termination) return R"({"running":{}})";
  return fmt::format(R"({{"terminated":{{"exitCode":{},"reason":"{}","message":{},)"
                     R"("startedAt":"{}","finishedAt":"{}"}}}})",
                     pod.termination->code, pod.termination->reason, dumpJson(pod.termination->message),
                     stamp(pod.termination->startedAt), stamp(pod.termination->time));
}

std::string conditions(const PodObject& pod) {
  std::string text;
  if (pod.unschedulable)
    text += R"(,{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"no room"})";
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
  if (pod.isGated) text += R"(,{"type":"PodScheduled","status":"False","reason":"SchedulingGated"})";
  if (pod.evictedByQueueAt) {
    text += fmt::format(R"(,{{"type":"{}","status":"True","reason":"Preempted","lastTransitionTime":"{}"}})",
                        kueue::kEvictionCondition, stamp(*pod.evictedByQueueAt));
  }
  return text.erase(0, 1);
}

std::string status(const PodObject& pod) {
  const bool succeeded = pod.termination && pod.termination->code == 0 && !pod.evictedByKubelet;
  const char* phase = pod.terminal ? (succeeded ? "Succeeded" : "Failed") : pod.started ? "Running" : "Pending";
  std::string text = fmt::format(R"({{"phase":"{}","conditions":[{}])", phase, conditions(pod));
  if (pod.evictedByKubelet) text += R"(,"reason":"Evicted","message":"The node was low on resource: memory.")";
  if (pod.guardFailed) {
    text += fmt::format(R"(,"initContainerStatuses":[{{"name":"{}","state":{}}}])", kSaveGuardContainer,
                        containerState(pod));
  } else if (pod.started) {
    text += fmt::format(R"(,"containerStatuses":[{{"name":"{}","state":{}}}{}])", pod.scout ? "scout" : "main",
                        containerState(pod),
                        pod.sidecar && !pod.terminal ? R"(,{"name":"proxy","state":{"running":{}}})" : "");
  }
  return text + "}";
}

void readCommand(const Json& container, PodObject& pod) {
  for (const Json& word : container.at("command")) {
    const std::string& text = asText(word);
    if (!text.starts_with("--directed=")) continue;
    pod.settings = parsePodSettings(text.substr(text.find('=') + 1));
    pod.firstAttempt = pod.settings.value().firstAttempt;
  }
  for (const Json& variable : asArray(child(container, "env"))) {
    if (asText(variable.at("name")) == "TRAINING_WORKERS") pod.workers = numberIn(variable.at("value"));
    if (asText(variable.at("name")) == "TRAINING_RESUME_FROM") pod.resumeFrom = asText(child(variable, "value"));
  }
}

void readNeeds(const Json& spec, PodObject& pod) {
  pod.grace = Seconds(spec.value("terminationGracePeriodSeconds", 30));
  for (const Json& volume : spec.at("volumes")) {
    if (asText(volume.at("name")) == kSharedMemoryVolume)
      pod.sharedMemory = parseQuantity(asText(child(volume, "emptyDir", "sizeLimit"))).value();
  }
  const Json& required = child(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution");
  for (const Json& term : asArray(child(required, "nodeSelectorTerms"))) {
    for (const Json& field : term.at("matchFields")) {
      if (field.at("operator") == "NotIn") pod.avoidedNodes.insert(asText(field.at("values").at(0)));
    }
  }
}

void readInitContainers(const Json& spec, PodObject& pod) {
  for (const Json& container : asArray(child(spec, "initContainers"))) {
    pod.supervised |= container.at("name") == kSupervisorContainer;
    if (container.at("name") == kSaveGuardContainer) pod.guardsAgainst = asTime(container.at("command").back());
  }
}

std::int64_t stepOf(const Json& checkpoint) {
  const auto bytes = asInteger(child(checkpoint, "onDisk", "bytes"));
  return asInteger(child(checkpoint, "step")).value_or(bytes ? *bytes - kBytesOfStepZero : 0);
}

}  // namespace

int stepOfCheckpoint(const std::string& path) {
  return path.empty()
             ? 0
             : static_cast<int>(checkpoints::stepInName(path.substr(path.rfind('/') + 1)).value_or(kStepInFile));
}

StatusView viewOf(const Json& status) {
  const Json stage = child(parseJson(asText(child(status, "records"))), "attempt", "stage");
  StatusView view{.phase = asText(child(status, "phase")),
                  .isStopping = stage.contains("Saving") || stage.contains("Stopping"),
                  .isWaiting = stage.contains("Waiting"),
                  .attempt = status.value("attempt", 0),
                  .restarts = status.value("restarts", 0),
                  .checkpointStep = stepOf(child(status, "checkpoint")),
                  .checkpointAttempt = static_cast<int>(asInteger(child(status, "checkpoint", "attempt")).value_or(0)),
                  .workers = static_cast<int>(asInteger(child(status, "size", "workers")).value_or(0)),
                  .origin = numberIn(child(status, "progress", "metrics", kOriginMetric))};
  for (const Json& condition : asArray(child(status, "conditions"))) {
    if (condition.at("type") == "Failed") view.reason = condition.at("reason");
  }
  for (const Json& failure : asArray(child(status, "failures"))) {
    view.failures.push_back({failure.at("attempt"), failure.at("pod"), asText(child(failure, "node")),
                             fromName<Cause>(asText(child(failure, "cause"))).value_or(Cause::Unknown)});
  }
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
                .sidecar = request.at("spec").at("containers").size() > 1};
  pod.scout = labels.contains("trainingjob.dev/scout");
  pod.standby = labels.contains(kStandbyLabel);
  pod.isGated = labels.contains(kueue::kQueueLabel);
  pod.queueGroup = labels.value(kueue::kGroupLabel, pod.isGated ? pod.name : "");
  pod.queueGroupSize = numberIn(child(metadata, "annotations", kueue::kGroupSizeAnnotation));
  pod.firstAttempt = pod.id.attempt;
  readCommand(request.at("spec").at("containers").at(0), pod);
  readInitContainers(request.at("spec"), pod);
  readNeeds(request.at("spec"), pod);
  return pod;
}

std::string toJson(const JobObject& job) {
  return fmt::format(R"({{"metadata":{{"namespace":"ns","name":"job","uid":"{}","resourceVersion":"{}",)"
                     R"("generation":{}{}}},"spec":{{{},"suspend":{}}},"status":{}}})",
                     job.uid, job.version, job.generation,
                     job.isQueued ? fmt::format(R"(,"labels":{{"{}":"q"}})", kueue::kQueueLabel) : "", job.spec,
                     job.suspend, job.status);
}

std::string toJson(const PodObject& pod) {
  const std::string deletion = pod.deletedAt
                                   ? fmt::format(R"(,"deletionTimestamp":"{}","deletionGracePeriodSeconds":{})",
                                                 stamp(*pod.deletedAt + pod.deletionGrace), pod.deletionGrace.count())
                                   : "";
  const std::string initContainers = pod.supervised || pod.guardsAgainst
                                         ? fmt::format(R"(,"initContainers":[{{"name":"{}"}}])",
                                                       pod.supervised ? kSupervisorContainer : kSaveGuardContainer)
                                         : "";
  const std::string gates =
      pod.isGated ? fmt::format(R"(,"schedulingGates":[{{"name":"{}"}}])", kueue::kAdmissionGate) : "";
  return fmt::format(R"({{"metadata":{{{},"uid":"{}","resourceVersion":"{}","creationTimestamp":"{}"{}}},)"
                     R"("spec":{{"nodeName":"{}","terminationGracePeriodSeconds":{},)"
                     R"("volumes":[{{"name":"{}","emptyDir":{{"sizeLimit":"{}"}}}}]{}{}}},)"
                     R"("status":{}}})",
                     pod.givenMetadata, pod.uid, pod.version, stamp(pod.createdAt), deletion, pod.node,
                     pod.grace.count(), kSharedMemoryVolume, pod.sharedMemory, initContainers, gates, status(pod));
}

}  // namespace trainingjob::simulation
