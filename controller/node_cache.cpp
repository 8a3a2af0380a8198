#include "controller/node_cache.h"

#include <re2/re2.h>

#include "base/json.h"
#include "base/json_pruning.h"
#include "base/text.h"

namespace trainingjob {
namespace {

constexpr std::array kUrgentTaints{"remediator.kubernetes.azure.com/unschedulable", "ToBeDeletedByClusterAutoscaler",
                                   "aws-node-termination-handler/spot-itn",
                                   "aws-node-termination-handler/asg-lifecycle-termination",
                                   "cloud.google.com/impending-node-termination"};
constexpr const char* kKarpenterTaint = "karpenter.sh/disrupted";
constexpr std::array kAdvisoryTaints{kKarpenterTaint, "aws-node-termination-handler/scheduled-maintenance",
                                     "aws-node-termination-handler/rebalance-recommendation"};

const Json& readinessOf(const Json& node) {
  static const Json unknown;
  for (const Json& condition : asArray(child(node, "status", "conditions"))) {
    if (child(condition, "type") == "Ready") return condition;
  }
  return unknown;
}

std::optional<Time> silentSince(const Json& node) {
  const Json& ready = readinessOf(node);
  return child(ready, "status") == "Unknown" ? asTime(child(ready, "lastTransitionTime")) : std::nullopt;
}

// NVSentinel sets its conditions only for fatal faults. Of node-problem-detector's, these are the GPU checks of AKS.
std::optional<NodeNotice> faultOfGpus(const Json& node) {
  static const RE2 kFault(R"(Gpu\w+Watch|GpuXidError|SysLogs(S?XIDError|GPUFallenOff)|NVSwitch(FatalError|Down)|)"
                          R"((?i:GPU(Missing|ECC|Unhealthy|Problem)|XIDErrors?|NVLinkStatusInactive))");
  for (const Json& condition : asArray(child(node, "status", "conditions"))) {
    const std::string& type = asText(child(condition, "type"));
    if (child(condition, "status") != "True" || !RE2::FullMatch(type, kFault)) continue;
    return NodeNotice{.why = "has the condition " + printable(type, kMaxLabelLength),
                      .isOfGpus = true,
                      .urgent = true,
                      .since = asTime(child(condition, "lastTransitionTime"))};
  }
  return std::nullopt;
}

}  // namespace

Json NodeCache::parse(std::string_view text) const {
  return parseJson(withEmptyArrays(text, {"managedFields", "images"}));
}

void NodeCache::apply(const Json& object) {
  const std::string& name = asText(child(object, "metadata", "name"));
  if (listed_) listed_->insert(name);
  healthySince_.erase(name);
  if (const auto time = asTime(child(object, "metadata", "annotations", kHealthySinceAnnotation)))
    healthySince_[name] = *time;
  const bool noticeChanged = updateNotice(name, object);
  if (updateSilence(name, &Silence::markedAt, silentSince(object)) || noticeChanged) onChange_(name);
}

void NodeCache::noteLease(const std::string& node, bool hasLapsed) {
  const auto since = hasLapsed ? std::optional(loop_.now()) : std::nullopt;
  if (nodes_.contains(node) && updateSilence(node, &Silence::leaseLapsedAt, since)) onChange_(node);
}

bool NodeCache::updateSilence(const std::string& name, std::optional<Time> Silence::* sign, std::optional<Time> since) {
  Silence& silence = nodes_[name];
  silent_ -= silence.holds() ? 1 : 0;
  const bool hasChanged = std::exchange(silence.*sign, since).has_value() != since.has_value();
  silent_ += silence.holds() ? 1 : 0;
  return hasChanged;
}

bool NodeCache::updateNotice(const std::string& name, const Json& node) {
  const std::optional<NodeNotice> known = noticeOf(name);
  std::optional<NodeNotice> notice;
  for (const Json& taint : asArray(child(node, "spec", "taints"))) {
    const std::string& key = asText(child(taint, "key"));
    const auto isIn = [&](const auto& keys) { return std::ranges::find(keys, key) != keys.end(); };
    // Karpenter waits for our pods when a node expires, but cannot when a spot node is taken back.
    const bool mayBeTakenBack =
        key == kKarpenterTaint && child(node, "metadata", "labels", "karpenter.sh/capacity-type") == "spot";
    const bool urgent = isIn(kUrgentTaints) || isIn(moreTaints_.urgent) || mayBeTakenBack;
    if (!urgent && (notice || !(isIn(kAdvisoryTaints) || isIn(moreTaints_.advisory)))) continue;
    std::optional<Time> since = asTime(child(taint, "timeAdded"));
    if (!since && nodes_.contains(name)) since = known && known->taint == key ? known->since : loop_.now();
    notice = {"has the taint " + key, key, false, urgent, child(taint, "effect") != "PreferNoSchedule", since};
  }
  if (const auto fault = faultOfGpus(node); fault && !(notice && notice->urgent)) notice = fault;
  // A kubelet says so as it begins to end its pods, and deletes none of them.
  if (const Json& ready = readinessOf(node); contains(asText(child(ready, "message")), "node is shutting down"))
    notice = {
        .why = "is shutting down", .urgent = true, .repels = true, .since = asTime(child(ready, "lastTransitionTime"))};
  notices_.erase(name);
  if (notice) notices_.emplace(name, *notice);
  return notice != known;
}

std::optional<NodeNotice> NodeCache::noticeOf(const std::string& node) const {
  const auto found = notices_.find(node);
  return found != notices_.end() ? std::optional(found->second) : std::nullopt;
}

void NodeCache::remove(const Json& object) { forget(asText(child(object, "metadata", "name"))); }

void NodeCache::endList(std::uint64_t /*resourceVersion*/) {
  std::vector<std::string> missing;
  for (const auto& [name, silence] : nodes_) {
    if (!listed_->contains(name)) missing.push_back(name);
  }
  for (const std::string& name : missing) forget(name);
  listed_.reset();
}

// Its pods stay as silent as they were.
void NodeCache::forget(const std::string& name) {
  notices_.erase(name);
  healthySince_.erase(name);
  const auto entry = nodes_.extract(name);
  if (entry && entry.mapped().holds()) --silent_;
}

std::optional<Time> NodeCache::healthySince(const std::string& node) const {
  return healthySince_.contains(node) ? std::optional(healthySince_.at(node)) : std::nullopt;
}

std::optional<Time> NodeCache::silenceOf(const std::string& node) const {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return std::nullopt;
  const auto& [markedAt, lapsedAt] = found->second;
  return markedAt && lapsedAt ? std::min(markedAt, lapsedAt) : std::max(markedAt, lapsedAt);
}

}  // namespace trainingjob
