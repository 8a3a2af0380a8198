#include "lifecycle/status/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle/policy/queueing.h"
#include "lifecycle/policy/restart_policy.h"
#include "lifecycle/status/supervision.h"
#include "lifecycle/status/waste.h"

namespace trainingjob {
namespace {

void countReplicas(Planning& p, const Group& group) {
  std::map<Role, RoleCounts> roles;
  int running = 0;
  for (const Member& member : group) {
    RoleCounts& counts = roles[member.role()];
    ++counts.desired;
    const bool runs = member.pod != nullptr && member.pod->running && !member.pod->gone && member.exit == nullptr &&
                      !hasStopped(p, *member.pod);
    // Pods that the operator stopped have not failed.
    const bool failed =
        member.state == ReplicaState::Abandoned || (member.state == ReplicaState::Failed && member.exitedUnprompted());
    running += runs ? 1 : 0;
    counts.running += runs ? 1 : 0;
    counts.succeeded += member.state == ReplicaState::Succeeded ? 1 : 0;
    counts.failed += failed ? 1 : 0;
  }
  // The record of a finished job outlasts its pods.
  if (p.job.status.finished()) {
    for (const auto& [role, before] : p.job.status.roles) {
      roles[role].failed = std::max(roles[role].failed, before.failed);
    }
  }
  p.next.roles = std::move(roles);
  p.next.replicas = fmt::format("{}/{}", running, group.size());
}

std::optional<Explanation> findObstacle(const Planning& p, const Group& group) {
  if (p.seen.createError && !p.result.replicas.create.empty())
    return Explanation{p.seen.createError->reason, p.seen.createError->message};
  for (const Member& member : group) {
    if (member.state != ReplicaState::Starting || member.pod->whyNotStarted() == nullptr) continue;
    const auto& [reason, message] = *member.pod->whyNotStarted();
    std::string text = fmt::format("{} cannot start: {}", member.name(), message);
    if (!member.pod->node.empty()) text += fmt::format(" (pod {} on {})", member.pod->name, member.pod->node);
    for (const auto& [node, until] : p.records.recovery.avoidedNodes) {
      if (member.pod->node.empty()) text += fmt::format(" The job keeps off {} until {}.", node, formatTime(until));
    }
    return Explanation{steadyReason(reason), text};
  }
  return std::nullopt;
}

bool isInSetup(const Member& member) { return member.state == ReplicaState::Starting && member.pod->isInSetup(); }

void summarizeActive(Planning& p, const Group& group) {
  explainSupervision(p, group);
  warnOfWaste(p, group);
  const auto obstacle = findObstacle(p, group);
  const bool running = p.attempt.isIn<stage::Running>();
  if (running) p.next.phase = Phase::Running;
  if (const auto queued = whyQueued(p, group); queued && !p.seen.createError) {
    if (p.setCondition("Running", running, queued->reason, queued->message)) p.tell(queued->reason, queued->message);
  } else if (obstacle) {
    if (p.setCondition("Running", running, obstacle->reason, obstacle->message)) {
      p.warn(obstacle->reason, obstacle->message);
    }
  } else if (running) {
    const std::string message = fmt::format("Attempt {} is running", p.status.attempt);
    if (p.setCondition("Running", true, "ReplicasRunning", message)) p.tell("Running", message);
  } else if (const std::string& trouble = p.seen.progress.storage().trouble; !trouble.empty()) {
    p.setCondition("Running", false, "StorageUnresponsive", trouble);
  } else if (const auto late = std::ranges::find_if(group, isInSetup); late != group.end()) {
    p.setCondition("Running", false, "SettingUp", late->name() + " runs spec.setup");
  } else {
    const auto failed = std::ranges::find(group, ReplicaState::Failed, &Member::state);
    p.setCondition("Running", false, "Starting",
                   fmt::format("Attempt {} is starting its pods{}", p.status.attempt,
                               failed != group.end() ? ", and " + failed->name() + " has failed meanwhile" : ""));
  }
}

Explanation whyNotRunning(const Planning& p) {
  if (p.status.finished()) return {nameOf(p.status.phase), "The job has finished"};
  if (p.attempt.isIn<stage::Completing>()) return {"Completing", "The chief finished; the others have their grace"};
  if (p.attempt.isIn<stage::Saving>())
    return {"Saving", fmt::format("Waiting for a save before attempt {} stops", p.status.attempt)};
  if (p.spec.suspend) return {"Suspended", "spec.suspend is true"};
  if (p.status.attempt == 0)
    return {"AwaitingPredecessor", "Waiting for the pods of a deleted job of this name to stop"};
  if (p.attempt.isStoppedFor(StopReason::Resized)) return {"Resizing", p.attempt.stop()->message};
  const bool failed = p.attempt.failed() && !p.status.failures.empty();
  const std::string cause = failed ? ". " + describe(p.status.failures.back()) : "";
  if (const Stop* stop = p.attempt.stop(); stop != nullptr && stop->nextStartTime) {
    const std::string time = formatTime(wholeSeconds(*stop->nextStartTime));
    if (stop->reason == StopReason::NodesGivenBack)
      return {"NodesGivenBack", "It tries again at " + time + ". " + stop->message};
    return {"BackOff", "The next attempt starts at " + time + cause};
  }
  return {"Stopping", fmt::format("Waiting for the pods of attempt {} to stop{}", p.status.attempt, cause)};
}

Phase phaseUntilRunning(const Planning& p) {
  if (p.status.finished()) return p.status.phase;
  if (p.attempt.isIn<stage::Completing>()) return Phase::Completing;
  if (p.spec.suspend) return Phase::Suspended;
  if (p.status.phase == Phase::Pending || p.status.phase == Phase::Suspended) return Phase::Pending;
  if (p.status.phase != Phase::Running) return Phase::Restarting;
  // After a failure, only the verdict on it makes the job Restarting, since it may be stopped for good.
  return p.attempt.failed() ? Phase::Running : Phase::Restarting;
}

}  // namespace

std::string steadyReason(const std::string& reason) {
  if (reason == "ErrImagePull" || reason == "ImagePullBackOff") return "ImagePullFailed";
  return reason.empty() ? "Waiting" : reason;
}

void summarize(Planning& p, const Group& group) {
  countReplicas(p, group);
  p.next.phase = phaseUntilRunning(p);
  if (p.attempt.active() && !p.status.finished() && !p.attempt.isIn<stage::Completing>())
    return summarizeActive(p, group);
  const Explanation why = whyNotRunning(p);
  p.setCondition("Running", false, why.reason, why.message);
  if (!p.status.finished()) return;
  p.next.progress.remaining.reset();
  p.clearCondition("Stalled", why.reason, why.message);
}

}  // namespace trainingjob
