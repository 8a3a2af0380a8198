#include "api/pod.h"

#include <algorithm>
#include <limits>

#include "api/job.h"
#include "api/kueue.h"
#include "base/json.h"
#include "base/json_pruning.h"
#include "base/text.h"

namespace trainingjob {
namespace {

Explanation explanationIn(const Json& json) {
  return {printable(asText(child(json, "reason")), 64), printable(asText(child(json, "message")), kMaxMessageBytes)};
}

void readExitReport(Exit& exit) {
  exit.exitReport = takeExitReport(exit.message);
  if (!exit.exitReport || !exit.exitReport->run) return;
  // A supervisor's container can exit long after its command, and remembers the OOM kills of earlier ones.
  exit.time = wholeSeconds(exit.exitReport->run->endedAt);
  if (exit.exitReport->run->oomKilled) {
    exit.reason = "OOMKilled";
  } else if (exit.reason == "OOMKilled") {
    exit.reason = "Error";
  }
}

bool endedUnprompted(const Pod& pod, const Exit& exit) {
  const bool toldToStop = exit.exitReport && exit.exitReport->toldToStop;
  return !pod.disturbedAt && !pod.rejection && !toldToStop;
}

Exit containerExit(const Json& container, Time now) {
  const Json& terminated = child(container, "state", "terminated");
  Exit exit{.code = static_cast<int>(asInteger(child(terminated, "exitCode")).value_or(-1)),
            .reason = asText(child(terminated, "reason")),
            .message = asText(child(terminated, "message")),
            .time = asTime(child(terminated, "finishedAt")).value_or(now),
            .seenAt = now,
            .startedAt = asTime(child(terminated, "startedAt")),
            .container = asText(child(container, "name"))};
  readExitReport(exit);
  return exit;
}

void readWaiting(const Json& state, Pod& pod) {
  const std::string& reason = asText(child(state, "waiting", "reason"));
  if (reason.empty() || reason == "ContainerCreating" || reason == "PodInitializing" || pod.obstacle) return;
  pod.obstacle = explanationIn(child(state, "waiting"));
}

// Only TensorBoard's container is restarted by its kubelet.
void readCrash(const Json& container, Pod& pod) {
  const Json& last =
      child(container, child(container, "state").contains("terminated") ? "state" : "lastState", "terminated");
  if (last.is_null()) return;
  const auto lines = split(trim(asText(child(last, "message"))), '\n');
  const std::string& reason = asText(child(last, "reason"));
  pod.obstacle = {"Crashing",
                  lines.empty() || reason == "OOMKilled" ? reason : printable(lines.back(), kMaxMessageBytes)};
}

void readContainers(const Json& status, bool hasSetup, Time now, Pod& pod) {
  bool started = false;
  for (const Json& container : asArray(child(status, "containerStatuses"))) {
    const Json& state = child(container, "state");
    readWaiting(state, pod);
    if (asText(child(container, "name")) != pod.container) {
      pod.sidecarsRunning |= !state.contains("terminated");
      continue;
    }
    pod.running = state.contains("running") && !pod.terminal;
    if (pod.id.kind == PodKind::TensorBoard) {
      readCrash(container, pod);
    } else if (state.contains("terminated")) {
      pod.exit = containerExit(container, now);
    }
    pod.startedAt = pod.exit ? pod.exit->startedAt : asTime(child(state, "running", "startedAt"));
    started = pod.running || pod.exit;
    pod.initializing = pod.running && hasSetup && child(container, "started") != true;
    pod.running &= !pod.initializing;
    if (pod.running) pod.runningSince = now;
  }
  if (started) return;
  for (const Json& container : asArray(child(status, "initContainerStatuses"))) {
    const Json& state = child(container, "state");
    readWaiting(state, pod);
    pod.initializing |= state.contains("running");
    // A native sidecar is restarted when it fails, so only the pod's phase says that an init failure is final.
    if (pod.terminal && asInteger(child(state, "terminated", "exitCode")).value_or(0) != 0) {
      pod.exit = containerExit(container, now);
    }
  }
}

void readConditions(const Json& status, Time now, Pod& pod) {
  bool containersReady = false;
  std::optional<Time> markedUnready;
  for (const Json& condition : asArray(child(status, "conditions"))) {
    const std::string& type = asText(child(condition, "type"));
    const bool holds = asText(child(condition, "status")) == "True";
    if (type == "PodScheduled" && !holds) pod.obstacle = explanationIn(condition);
    if (type == "PodScheduled" && holds) pod.placedAt = asTime(child(condition, "lastTransitionTime"));
    if (type == "Ready" && holds) pod.readySince = now;
    containersReady |= type == "ContainersReady" && holds;
    if (type == "Ready" && !holds && child(condition, "reason") != "ReadinessGatesNotReady") {
      markedUnready = asTime(child(condition, "lastTransitionTime")).value_or(now);
    }
    if ((type == "DisruptionTarget" || type == kueue::kEvictionCondition) && holds) {
      pod.evictedByKueue |= type == kueue::kEvictionCondition;
      pod.disruption = explanationIn(condition);
      pod.disturbedAt = asTime(child(condition, "lastTransitionTime")).value_or(now);
    }
  }
  // Only the node controller sets Ready against what the kubelet last said of the containers.
  if (containersReady) pod.unreachableSince = markedUnready;
}

void readDeletion(const Json& metadata, Pod& pod) {
  pod.graceEnd = asTime(child(metadata, "deletionTimestamp"));
  if (!pod.graceEnd) return;
  const Seconds grace(asInteger(child(metadata, "deletionGracePeriodSeconds")).value_or(0));
  pod.forceDeleted = grace == 0s;
  const Time requested = *pod.graceEnd - grace;
  pod.disturbedAt = std::min(pod.disturbedAt.value_or(requested), requested);
  pod.stretchedGraceEnd = pod.graceEnd;
  if (pod.graceStretches) pod.graceEnd = std::min(*pod.graceEnd, requested + pod.grace);
}

void readKueueState(const Json& object, Pod& pod) {
  for (const Json& gate : asArray(child(object, "spec", "schedulingGates")))
    pod.queued |= asText(child(gate, "name")) == kueue::kAdmissionGate;
  for (const Json& finalizer : asArray(child(object, "metadata", "finalizers")))
    pod.heldByKueue |= asText(finalizer) == kueue::kFinalizer;
}

void readMakeUp(const Json& object, Pod& pod) {
  const Json& spec = child(object, "spec");
  for (const Json& volume : asArray(child(spec, "volumes"))) {
    if (asText(child(volume, "name")) != kSharedMemoryVolume) continue;
    pod.sharedMemory.count = parseQuantity(asText(child(volume, "emptyDir", "sizeLimit"))).value_or(0);
  }
  for (const Json& toleration : asArray(child(spec, "tolerations"))) {
    const std::string& key = asText(child(toleration, "key"));
    // Every pod has some of Kubernetes' own.
    if (!key.starts_with("node.kubernetes.io/")) pod.toleratedTaints.push_back(key);
  }
  bool hasSupervisor = false;
  for (const Json& container : asArray(child(spec, "initContainers"))) {
    hasSupervisor |= child(container, "name") == kSupervisorContainer;
    pod.guardsSaves |= child(container, "name") == kSaveGuardContainer;
  }
  const bool hasOurs = hasSupervisor && child(object, "metadata", "annotations", kProtocolAnnotation) == kProtocol;
  const Json& entrypoint = child(object, "metadata", "annotations", kEntrypointAnnotation);
  pod.byEntrypoint = hasOurs && !entrypoint.is_null();
  pod.cannotSave = entrypoint == kCannotSave;
  pod.supervised = hasOurs && !pod.byEntrypoint;
  pod.hasOtherProtocol = hasSupervisor && !hasOurs;
  pod.madeAsStandby = child(object, "metadata", "labels").contains(kStandbyLabel);
  const auto saveGrace = parseNumber<int>(asText(child(object, "metadata", "annotations", kSaveGraceAnnotation)));
  if (hasSupervisor && saveGrace >= 0) pod.saveGrace = Seconds(*saveGrace);
  pod.graceStretches = hasOurs && child(object, "metadata", "annotations", kStretchedGraceAnnotation) == "true";
  const auto grace = pod.graceStretches ? std::nullopt : asInteger(child(spec, "terminationGracePeriodSeconds"));
  pod.grace =
      Seconds(std::clamp<std::int64_t>(grace.value_or(kUsualGrace.count()), 0, std::numeric_limits<int>::max()));
}

std::optional<PodId> idIn(const Json& metadata) {
  const Json& labels = child(metadata, "labels");
  const std::string& roleLabel = asText(child(labels, kRoleLabel));
  const auto role = fromName<Role>(roleLabel);
  const auto index = parseNumber<int>(asText(child(labels, kIndexLabel)));
  const auto attempt = parseNumber<int>(asText(child(labels, kAttemptLabel)));
  if (index && roleLabel == kTensorBoardLabel) return tensorBoardPod(*index);
  if (index && roleLabel == kNotifierLabel) return notifierPod(*index);
  if (!role || !index || !attempt) return std::nullopt;
  const auto replacement = parseNumber<int>(asText(child(metadata, "annotations", kReplacementAnnotation)));
  return PodId{*attempt, {*role, *index}, std::max(0, replacement.value_or(0))};
}

auto* exitOf(auto& pod, int attempt) {
  auto& exit = pod.command && pod.command->attempt == attempt && pod.command->failure ? pod.command->failure : pod.exit;
  return exit ? &*exit : nullptr;
}

}  // namespace

Json parsePods(std::string_view text) {
  return parseJson(withEmptyArrays(text, {"managedFields", "containers", "volumeMounts"}));
}

std::optional<OwnedPod> podFromJson(const Json& object, Time now) {
  const Json& metadata = child(object, "metadata");
  const auto& owners = asArray(child(metadata, "ownerReferences"));
  const auto owner = std::ranges::find_if(owners, [](const Json& reference) {
    return asText(child(reference, "kind")) == kKind && child(reference, "controller") == true;
  });
  const auto id = idIn(metadata);
  if (owner == owners.end() || !id) return std::nullopt;

  const std::string& jobName = asText(child(*owner, "name"));
  const std::string& jobUid = asText(child(*owner, "uid"));
  // The API server puts no bound on these, and they are kept for as long as the pod.
  if (std::max(jobName.size(), jobUid.size()) > kMaxLabelLength) return std::nullopt;
  const Json& status = child(object, "status");
  const std::string& phase = asText(child(status, "phase"));
  Pod pod{.name = asText(child(metadata, "name")),
          .uid = asText(child(metadata, "uid")),
          .resourceVersion = resourceVersionOf(object),
          .id = *id,
          .createdAt = asTime(child(metadata, "creationTimestamp")).value_or(now),
          .container = asText(child(metadata, "annotations", kContainerAnnotation)).substr(0, kMaxLabelLength),
          .node = asText(child(object, "spec", "nodeName")),
          .address = printable(asText(child(status, "podIP")), kMaxLabelLength),
          .terminal = phase == "Succeeded" || phase == "Failed"};
  if (pod.name != podName(jobName, jobUid, *id)) return std::nullopt;

  readMakeUp(object, pod);
  readContainers(status, child(metadata, "annotations").contains(kSetupAnnotation), now, pod);
  readConditions(status, now, pod);
  readDeletion(metadata, pod);
  readKueueState(object, pod);
  if (pod.terminal && !asText(child(status, "reason")).empty()) pod.rejection = explanationIn(status);
  if (pod.exit) pod.exit->unprompted = endedUnprompted(pod, *pod.exit);
  pod.supervised |= pod.byEntrypoint && pod.exit && pod.exit->exitReport;
  return OwnedPod{jobKey(asText(child(metadata, "namespace")), jobName), jobUid, std::move(pod)};
}

const Exit* Pod::exitIn(int attempt) const { return exitOf(*this, attempt); }
Exit* Pod::exitIn(int attempt) { return exitOf(*this, attempt); }

const Explanation* Pod::whyNotStarted() const {
  // The status keeps the error of a pull while the next try is under way.
  if (startWatch && startWatch->advancing) return nullptr;
  if (obstacle) return &*obstacle;
  return startWatch && startWatch->obstacle && !initializing ? &*startWatch->obstacle : nullptr;
}

StartWatch startWatchFromEvents(const Json& list, Time now) {
  // Only these count, since a kubelet also warns of much that keeps no pod from starting.
  constexpr std::array kObstacles{"FailedMount",
                                  "FailedAttachVolume",
                                  "FailedMapVolume",
                                  "FailedCreatePodSandBox",
                                  "FailedCreatePodContainer",
                                  "FailedPrepareDynamicResources",
                                  "NetworkNotReady"};
  constexpr std::array kAdvances{"Pulling", "VolumePermissionChangeInProgress"};
  constexpr std::array kOutcomes{"Pulled", "Failed", "BackOff", "Created", "Started", "SuccessfulAttachVolume"};
  StartWatch watch{.checkedAt = now};
  std::uint64_t newest = 0;
  const auto& events = asArray(child(list, "items"));
  // A kubelet refreshes some volumes for ever, and a failure of that holds up no pull and no init container.
  const bool mounted = std::ranges::any_of(events, [](const Json& event) {
    return child(event, "reason") == "Pulling" || child(event, "reason") == "Pulled";
  });
  for (const Json& event : events) {
    const auto isOneOf = [&](const auto& reasons) {
      return std::ranges::count(reasons, asText(child(event, "reason"))) > 0;
    };
    if (mounted && child(event, "reason") == "FailedMount") continue;
    // Their times are whole seconds, but an Event that repeats gets a new version.
    const bool counts = isOneOf(kObstacles) || isOneOf(kAdvances) || isOneOf(kOutcomes);
    if (!counts || resourceVersionOf(event) < newest) continue;
    newest = resourceVersionOf(event);
    watch.obstacle = isOneOf(kObstacles) ? std::optional(explanationIn(event)) : std::nullopt;
    watch.advancing = isOneOf(kAdvances);
  }
  return watch;
}

Exit reportedExit(const Pod& pod, int code, std::string terminationMessage, Time now) {
  Exit exit{.code = code,
            .reason = "Error",
            .message = std::move(terminationMessage),
            .time = wholeSeconds(now),
            .seenAt = now,
            .container = pod.container};
  readExitReport(exit);
  // A command that finishes takes its container with it, so a reported 0 is never a success.
  exit.unprompted = code != 0 && endedUnprompted(pod, exit);
  return exit;
}

void inferRunning(Pod& pod) { pod.running |= !pod.node.empty() && !pod.exit && !pod.terminal; }

Pod asCreated(const Pod& pod) {
  return {.name = pod.name,
          .uid = pod.uid,
          .resourceVersion = pod.resourceVersion,
          .id = pod.id,
          .createdAt = pod.createdAt,
          .container = pod.container,
          .supervised = pod.supervised,
          .hasOtherProtocol = pod.hasOtherProtocol,
          .byEntrypoint = pod.byEntrypoint,
          .cannotSave = pod.cannotSave,
          .madeAsStandby = pod.madeAsStandby,
          .guardsSaves = pod.guardsSaves,
          .graceStretches = pod.graceStretches,
          .grace = pod.grace,
          .saveGrace = pod.saveGrace,
          .toleratedTaints = pod.toleratedTaints,
          .sharedMemory = pod.sharedMemory,
          .queued = pod.queued,
          .heldByKueue = pod.heldByKueue};
}

void carryHistory(const Pod& earlier, Pod& later) {
  if (earlier.graceEnd && later.disturbedAt) later.disturbedAt = std::min(later.disturbedAt, earlier.disturbedAt);
  // Shortening a grace that is over moves its end to the present.
  if (earlier.graceEnd && later.graceEnd) later.graceEnd = std::min(later.graceEnd, earlier.graceEnd);
  if (earlier.readySince && later.readySince) later.readySince = earlier.readySince;
  if (earlier.runningSince) later.runningSince = earlier.runningSince;
  const bool setupHasEnded = earlier.initializing && earlier.startedAt && later.runningSince;
  later.startedAt = std::max(later.startedAt, setupHasEnded ? later.runningSince : earlier.startedAt);
  later.supervised |= later.byEntrypoint && earlier.supervised;
  later.command = earlier.command;
  later.logWatch = earlier.logWatch;
  later.startWatch = earlier.startWatch;
  if (!earlier.exit) {
    if (later.command) inferRunning(later);
    return;
  }
  // A kubelet that has already removed the container no longer knows how it ended.
  if (!later.exit || later.exit->reason == "ContainerStatusUnknown") later.exit = earlier.exit;
  later.exit->seenAt = earlier.exit->seenAt;
  later.exit->log = earlier.exit->log;
  later.exit->confirmed = earlier.exit->confirmed;
  // A kubelet shows the exit of a container that it evicts before it shows the eviction.
  later.exit->unprompted = earlier.exit->unprompted && !later.stoppedByKubelet();
}

}  // namespace trainingjob
