#pragma once

#include <memory>
#include <set>

#include "controller/context.h"

namespace trainingjob {

// Looks up by name those of one job's pods that the watch has lost without seeing them deleted. One that is still
// there has had its labels edited. It is deleted, and given its labels back so that the watch sees it go.
class StrayFinder : public std::enable_shared_from_this<StrayFinder> {
 public:
  explicit StrayFinder(Context& context) : context_(context) {}

  void want(const std::shared_ptr<const Job>& job, const std::vector<PodId>& pods);
  const std::set<PodId>& absent() const { return absent_; }

 private:
  void lookUp(const std::shared_ptr<const Job>& job, const PodId& id);
  void reclaim(const std::shared_ptr<const Job>& job, const PodId& id, const nlohmann::json& metadata);
  void tryAgainSoon(const std::string& jobKey, const PodId& id);

  Context& context_;
  std::set<PodId> asked_;
  std::set<PodId> absent_;
};

}  // namespace trainingjob
