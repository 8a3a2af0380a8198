#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "api/pod.h"
#include "controller/node_cache.h"
#include "kube/loop.h"
#include "kube/watcher.h"

namespace trainingjob {

// The pods that TrainingJobs own. A deleted pod stays, marked gone, until it is forgotten: its last state may
// be the only evidence of why a replica failed.
class PodCache final : public kube::Store {
 public:
  struct Owner {
    std::string jobKey;
    std::string jobUid;
    PodKind kind = PodKind::Replica;
    auto operator<=>(const Owner&) const = default;
  };
  struct Place {
    Owner owner;
    PodId id;
  };

  PodCache(kube::Loop& loop, std::function<void(const Owner&)> onChange, std::function<void()> onListed)
      : loop_(loop), onChange_(std::move(onChange)), onListed_(std::move(onListed)) {}

  nlohmann::json parse(std::string_view text) const override;
  void apply(const nlohmann::json& object) override;
  void remove(const nlohmann::json& object) override;
  void beginList() override;
  void endList(std::uint64_t resourceVersion) override;

  // A pod's own status shows a silent node only if all its containers were ready.
  void consult(const NodeCache& nodes) { nodes_ = &nodes; }
  void nodeChanged(const std::string& node);

  // Learns that a pod exists from the answer to our own request, which can be ahead of the watch or behind it.
  void applyAnswer(OwnedPod owned);

  const Pods& podsOf(const Owner& owner) const;
  const Pods& podsOf(const Job& job, PodKind kind = PodKind::Replica) const {
    return podsOf(Owner{job.key(), job.uid, kind});
  }
  // The replicas of each other job that has had its name.
  std::vector<const Pods*> podsOfNamesakes(const Job& job) const;
  // Whether a pod can have come and gone without a trace here: a list skips events, and a namesake takes its place.
  bool lostTrackSince(Duration uptime) const { return listed_ || lostTrackAt_ >= uptime; }
  // Null for a pod that is not ours or is gone.
  const Place* findByUid(const std::string& uid) const;

  // Adds what was learnt of a pod in another way than the watch. `change` returns whether a plan should see it.
  void amend(const std::string& uid, const std::function<bool(Pod&)>& change);
  void forgetLogs(const Owner& owner);
  void forget(const Owner& owner, const PodId& id);
  void forgetAllGone(const Owner& owner);

 private:
  void store(OwnedPod owned);
  void takeFromNode(Pod& pod, std::optional<Time> markedUnreadyAt) const;
  void markGone(const std::string& uid);

  kube::Loop& loop_;
  const NodeCache* nodes_ = nullptr;
  std::function<void(const Owner&)> onChange_;
  std::function<void()> onListed_;
  std::map<Owner, Pods> pods_;
  std::unordered_map<std::string, Place> places_;  // by UID
  std::optional<std::unordered_set<std::string>> listed_;
  std::uint64_t watchedUpTo_ = 0;
  Duration lostTrackAt_{};
};

}  // namespace trainingjob
