#pragma once

#include <functional>
#include <map>

#include "kube/loop.h"
#include "kube/watcher.h"

namespace trainingjob {

// Which kubelets have stopped renewing their Lease. That shows in half the time that a Node's Ready condition takes.
// It goes by when a renewal arrives, since the nodes' clocks may differ.
class NodeLeases final : public kube::Store {
 public:
  using OnChange = std::function<void(const std::string& node, bool hasLapsed)>;

  NodeLeases(kube::Loop& loop, OnChange onChange) : loop_(loop), onChange_(std::move(onChange)) {}

  void keepChecking();

  nlohmann::json parse(std::string_view text) const override;
  void apply(const nlohmann::json& object) override;
  void remove(const nlohmann::json& object) override;
  void beginList() override {}
  void endList(std::uint64_t /*resourceVersion*/) override {}

 private:
  struct Lease {
    std::string renewTime;
    Duration heardAt{};  // an uptime
    Duration lapsesAfter{};
    bool hasLapsed = false;
  };

  // While no renewal comes from any node, the watch or the API server is more likely at fault.
  bool hearsRenewals() const;

  kube::Loop& loop_;
  OnChange onChange_;
  std::map<std::string, Lease> leases_;
  Duration heardAt_{};
};

}  // namespace trainingjob
