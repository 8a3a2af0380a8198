#include "render/pod_group.h"

#include <algorithm>

#include "api/kueue.h"
#include "render/metadata.h"
#include "render/pod_parts.h"
#include "render/render.h"
#include "render/requests.h"

namespace trainingjob {
namespace {

// Under Kueue a role that does not train is admitted by itself, so no group may wait for it.
bool apart(const Job& job, Role role) {
  return !traitsOf(role).trains && !job.status.records.attempt.pods.kueueQueue.empty();
}

Spec groupMembers(const Job& job) {
  Spec members = job.spec;
  std::erase_if(members.roles, [&](const auto& entry) { return apart(job, entry.first); });
  return members;
}

int groupSize(const Job& job) {
  int size = 0;
  for (const auto& [role, spec] : job.spec.roles) size += apart(job, role) ? 0 : spec.replicas;
  return size;
}

void joinVolcano(const Job& job, Role role, const std::string& group, Json& pod) {
  setDefault(pod["spec"], "schedulerName", "volcano");
  Json& annotations = pod["metadata"]["annotations"];
  if (!job.spec.scheduling.queue.empty()) annotations["scheduling.volcano.sh/queue-name"] = job.spec.scheduling.queue;
  // Volcano places no pod of a group that can never be whole again.
  const auto& replaced = job.status.records.attempt.pods.replacements;
  if (!apart(job, role) && std::ranges::none_of(replaced, [](const auto& entry) { return entry.second.abandoned; }))
    annotations["scheduling.k8s.io/group-name"] = group;
}

void joinKueue(const Job& job, Replica replica, const std::string& group, Json& metadata) {
  const Role role = replica.role;
  Json& labels = metadata["labels"];
  labels[kueue::kQueueLabel] = job.status.records.attempt.pods.kueueQueue;
  if (!job.kueuePriorityClass.empty()) labels[kueue::kPriorityClassLabel] = job.kueuePriorityClass;
  if (apart(job, role)) return;
  labels[kueue::kGroupLabel] = group;
  // Kueue places each role by itself, and gives up the order of one with an index that is not below that role's size.
  labels[kueue::kIndexLabel] = std::to_string(replica.index);
  Json& annotations = metadata["annotations"];
  annotations[kueue::kGroupSizeAnnotation] = std::to_string(groupSize(job));
  // Otherwise a group keeps its quota until every one of its pods has succeeded.
  annotations[kueue::kRetriableAnnotation] = "false";
  // Kueue's own hash covers the affinity, so a replacement that keeps off a node would fit no place in the group.
  annotations[kueue::kRoleAnnotation] = nameOf(role);
}

}  // namespace

void joinPodGroup(const Job& job, const PodId& id, Json& pod) {
  const Attempt& attempt = job.status.records.attempt;
  const std::string group = podGroupName(job);
  if (attempt.pods.podGroup == Gang::Volcano) joinVolcano(job, id.replica.role, group, pod);
  // These two would have a pod that joins later wait for peers that have finished, or that it does not count.
  const bool joinsLater = id.replacement > 0 || !attempt.pods.kept.empty();
  const auto gang = joinsLater || apart(job, id.replica.role) ? std::nullopt : attempt.pods.podGroup;
  if (gang == Gang::Coscheduling) pod["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"] = group;
  if (gang == Gang::Kubernetes) pod["spec"]["schedulingGroup"] = {{"podGroupName", group}};
  if (!attempt.pods.kueueQueue.empty()) joinKueue(job, id.replica, group, pod["metadata"]);
}

std::string renderPodGroup(const Job& job, Gang gang) {
  Json spec{{"minMember", groupSize(job)}, {"minResources", totalRequests(groupMembers(job))}};
  if (gang == Gang::Kubernetes) spec = {{"schedulingPolicy", {{"gang", {{"minCount", groupSize(job)}}}}}};
  if (gang == Gang::Volcano && !job.spec.scheduling.queue.empty()) spec["queue"] = job.spec.scheduling.queue;
  const Json priority = child(job.templateOf(job.spec.chief().role), "spec", "priorityClassName");
  if (gang != Gang::Coscheduling && !asText(priority).empty()) spec["priorityClassName"] = priority;
  Json group{{"apiVersion", podGroupApi(gang)}, {"kind", "PodGroup"}, {"spec", std::move(spec)}};
  claimForJob(job, podGroupName(job), group["metadata"]);
  return dumpJson(group);
}

}  // namespace trainingjob
