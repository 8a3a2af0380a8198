#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "api/pod.h"
#include "base/times.h"
#include "kube/loop.h"
#include "kube/watcher.h"

namespace trainingjob {

// The keys of the taints that announce a node's end.
struct NoticeTaints {
  std::vector<std::string> urgent;
  std::vector<std::string> advisory;
};

// Which nodes have stopped answering, or are about to go. It stays empty where the controller may not read Nodes.
class NodeCache final : public kube::Store {
 public:
  // Is called when either changes for a node.
  using OnChange = std::function<void(const std::string& node)>;

  NodeCache(kube::Loop& loop, OnChange onChange) : loop_(loop), onChange_(std::move(onChange)) {}

  // Besides those of Karpenter, the cluster autoscaler, AWS, AKS and GKE. Call it before the first list.
  void heed(NoticeTaints taints) { moreTaints_ = std::move(taints); }

  nlohmann::json parse(std::string_view text) const override;
  void apply(const nlohmann::json& object) override;
  void remove(const nlohmann::json& object) override;
  void beginList() override { listed_.emplace(); }
  void endList(std::uint64_t resourceVersion) override;

  void noteLease(const std::string& node, bool hasLapsed);

  // Since when the node has not answered. Empty if it does, or is not known.
  std::optional<Time> silenceOf(const std::string& node) const;
  // Whether Kubernetes says so too.
  bool isMarkedSilent(const std::string& node) const { return nodes_.contains(node) && nodes_.at(node).markedAt; }
  std::optional<NodeNotice> noticeOf(const std::string& node) const;
  // By an administrator's annotation.
  std::optional<Time> healthySince(const std::string& node) const;
  bool mostAreSilent() const { return 2 * silent_ > nodes_.size(); }

 private:
  struct Silence {
    std::optional<Time> markedAt;
    std::optional<Time> leaseLapsedAt;
    bool holds() const { return markedAt || leaseLapsedAt; }
  };

  // Each of these two returns whether it has changed.
  bool updateSilence(const std::string& name, std::optional<Time> Silence::* sign, std::optional<Time> since);
  bool updateNotice(const std::string& name, const nlohmann::json& node);
  void forget(const std::string& name);

  kube::Loop& loop_;
  OnChange onChange_;
  NoticeTaints moreTaints_;
  std::map<std::string, NodeNotice> notices_;
  std::map<std::string, Silence> nodes_;
  std::map<std::string, Time> healthySince_;
  std::size_t silent_ = 0;
  std::optional<std::set<std::string>> listed_;
};

}  // namespace trainingjob
