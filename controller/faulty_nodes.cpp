#include "controller/faulty_nodes.h"

#include "api/timing.h"

namespace trainingjob {
namespace {

void dropOldFaults(FaultyNodes::Faults& faults, Time now) {
  std::erase_if(faults, [&](const auto& fault) { return wholeSeconds(fault.second + kLongRun) <= now; });
}

}  // namespace

std::vector<Failure> FaultyNodes::learnFrom(const Job& job, Time now) {
  std::vector<Failure> news;
  for (const Failure& failure : job.status.failures) {
    // A node's clock that is far ahead must not ban it for longer.
    const bool recent = std::chrono::abs(now - failure.time) < kLongRun;
    if (failure.cause != Cause::Hardware || failure.node.empty() || !recent) continue;
    for (auto& [ns, faults] : byNamespace_) dropOldFaults(faults, now);
    std::erase_if(byNamespace_, [](const auto& entry) { return entry.second.empty(); });
    Faults& faults = byNamespace_[job.ns];
    const auto [fault, isNew] = faults.try_emplace(failure.node, failure.time);
    fault->second = std::max(fault->second, failure.time);
    if (isNew) news.push_back(failure);
  }
  return news;
}

FaultyNodes::Faults FaultyNodes::of(const std::string& ns, Time now) const {
  Faults faults = byNamespace_.contains(ns) ? byNamespace_.at(ns) : Faults();
  dropOldFaults(faults, now);
  return faults;
}

std::vector<std::string> FaultyNodes::namespaces() const {
  std::vector<std::string> names;
  names.reserve(byNamespace_.size());
  for (const auto& [ns, faults] : byNamespace_) names.push_back(ns);
  return names;
}

}  // namespace trainingjob
