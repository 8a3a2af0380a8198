#include "render/avoidance.h"

#include "base/text.h"
#include "render/metadata.h"
#include "render/operator_container.h"
#include "render/pod_parts.h"

namespace trainingjob {
namespace {

// Its value is the job's UID.
constexpr const char* kMarkerLabel = "trainingjob.dev/keeps-off";
constexpr int kHighestWeight = 100;
constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";

Json notOnNode(const std::string& node) {
  return {{"key", "metadata.name"}, {"operator", "NotIn"}, {"values", Json::array({node})}};
}

// Only a preference, since the node is merely suspected, and may be the only one.
void preferOtherNodes(const RecoveryState& recovery, Json& podSpec) {
  if (recovery.suspectNodes.empty()) return;
  Json others;
  for (const auto& [node, until] : recovery.suspectNodes) others["matchFields"].push_back(notOnNode(node));
  Json& terms = podSpec["affinity"]["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"];
  // Weights add up, and these must outweigh the template's own.
  for (std::size_t copies = 1 + 2 * terms.size(); copies > 0; --copies)
    terms.push_back({{"weight", kHighestWeight}, {"preference", others}});
}

void ruleOutByName(const std::string& node, Json& podSpec) {
  Json& terms = podSpec["affinity"]["nodeAffinity"][kRequired]["nodeSelectorTerms"];
  if (terms.empty()) terms.push_back(Json::object());
  // A node need match only one term, so each must rule the bad one out.
  for (Json& term : terms) term["matchFields"].push_back(notOnNode(node));
}

void keepAwayFromMarkers(const Job& job, Json& podSpec) {
  podSpec["affinity"]["podAntiAffinity"][kRequired].push_back(
      {{"topologyKey", "kubernetes.io/hostname"}, {"labelSelector", {{"matchLabels", {{kMarkerLabel, job.uid}}}}}});
}

std::set<std::string> priorityClassesOf(const Spec& spec) {
  std::set<std::string> names;
  for (const auto& [name, role] : spec.roles)
    names.insert(asText(child(parseJson(role.podTemplate), "spec", "priorityClassName")));
  return names;
}

}  // namespace

void keepOffNodes(const Job& job, const MarkedNodes& marked, Json& podSpec) {
  preferOtherNodes(job.status.records.recovery, podSpec);
  // A pod that names its node has nowhere else to go.
  if (!asText(child(podSpec, "nodeName")).empty()) return;
  bool anyIsMarked = false;
  for (const auto& [node, until] : job.status.records.recovery.avoidedNodes) {
    if (marked.contains(node)) {
      anyIsMarked = true;
    } else {
      ruleOutByName(node, podSpec);
    }
  }
  if (anyIsMarked) keepAwayFromMarkers(job, podSpec);
}

void preferNodeOfItsOwn(const Job& job, Json& podSpec) {
  const Json term{{"topologyKey", "kubernetes.io/hostname"},
                  {"labelSelector", {{"matchLabels", {{kJobLabel, job.name}}}}}};
  podSpec["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"].push_back(
      {{"weight", kHighestWeight}, {"podAffinityTerm", term}});
}

bool canMarkNodes(const Job& job, const SupervisorImage& image) {
  // A pod of higher priority would preempt the marker, and take its node.
  return !image.name.empty() && priorityClassesOf(job.spec).size() == 1;
}

Json markerOf(const Job& job, const std::string& node, Time now, const SupervisorImage& image) {
  const Time until = job.status.records.recovery.avoidedNodes.at(node);
  const Seconds left = std::max(1s, std::chrono::ceil<Seconds>(until - now));
  Json spec{{"nodeName", node},
            {"restartPolicy", "Never"},
            {"automountServiceAccountToken", false},
            {"tolerations", Json::array({{{"operator", "Exists"}}})}};
  if (const std::string name = *priorityClassesOf(job.spec).begin(); !name.empty()) spec["priorityClassName"] = name;
  Json container = operatorContainer("marker", {"idle", std::to_string(left.count())}, image, spec);
  container["resources"] = smallResources();
  spec["containers"].push_back(std::move(container));

  Json pod{{"apiVersion", "v1"}, {"kind", "Pod"}, {"spec", std::move(spec)}};
  claimForJob(job, serviceName(job) + "-keep-off-" + shortHash(node + formatTime(until), 5), pod["metadata"]);
  // It is no replica, so it lacks the job's label. A mesh's sidecar would keep it from ending.
  pod["metadata"]["labels"] = {{kMarkerLabel, job.uid}, {"sidecar.istio.io/inject", "false"}};
  return pod;
}

}  // namespace trainingjob
