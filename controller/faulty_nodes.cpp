#include "controller/faulty_nodes.h"

#include "api/timing.h"

namespace trainingjob {
namespace {

bool isForgotten(Time faultTime, Time now) { return wholeSeconds(faultTime + kLongRun) <= now; }

}  // namespace

std::vector<Failure> FaultyNodes::learnFrom(const Job& job, Time now) {
  std::vector<Failure> news;
  for (const Failure& failure : job.status.failures) {
    // A node's clock that is far ahead must not ban it for longer.
    const bool recent = std::chrono::abs(now - failure.time) < kLongRun;
    if (failure.cause != Cause::Hardware || failure.node.empty() || !recent) continue;
    for (auto& [ns, faults] : byNamespace_)
      std::erase_if(faults, [&](const auto& entry) { return isForgotten(entry.second.time, now); });
    std::erase_if(byNamespace_, [](const auto& entry) { return entry.second.empty(); });

    const bool wasFaulty = of(job.ns, now).contains(failure.node);
    Fault& fault = byNamespace_[job.ns][{failure.node, job.uid}];
    fault.time = std::max(fault.time, failure.time);
    const auto& clearedAt = job.status.records.recovery.nodesClearedAt;
    fault.withdrawnAt = clearedAt >= fault.time ? clearedAt : std::nullopt;
    if (!wasFaulty && of(job.ns, now).contains(failure.node)) news.push_back(failure);
  }
  return news;
}

FaultyNodes::Times FaultyNodes::of(const std::string& ns, Time now) const {
  Times faulty;
  if (!byNamespace_.contains(ns)) return faulty;
  for (const auto& [key, fault] : byNamespace_.at(ns)) {
    if (fault.withdrawnAt || isForgotten(fault.time, now) || nodes_.healthySince(key.first) >= fault.time) continue;
    faulty[key.first] = std::max(faulty[key.first], fault.time);
  }
  return faulty;
}

FaultyNodes::Times FaultyNodes::clearedFor(const Job& job, Time now) const {
  Times cleared;
  const auto& avoided = job.status.records.recovery.avoidedNodes;
  for (const auto& [node, until] : avoided) {
    if (const auto since = nodes_.healthySince(node)) cleared[node] = *since;
  }
  if (avoided.empty() || !byNamespace_.contains(job.ns)) return cleared;
  const Times faulty = of(job.ns, now);
  for (const auto& [key, fault] : byNamespace_.at(job.ns)) {
    if (fault.withdrawnAt && !faulty.contains(key.first))
      cleared[key.first] = std::max(cleared[key.first], *fault.withdrawnAt);
  }
  return cleared;
}

std::vector<std::string> FaultyNodes::namespaces() const {
  std::vector<std::string> names;
  names.reserve(byNamespace_.size());
  for (const auto& [ns, faults] : byNamespace_) names.push_back(ns);
  return names;
}

}  // namespace trainingjob
