#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/job.h"
#include "controller/node_cache.h"

namespace trainingjob {

// The nodes whose hardware has lately failed a job, by namespace. A job can print any error that it likes, so what it
// says of a node binds no other namespace. All of this is read from the jobs' statuses, and outlasts a deleted job
// for as long as the controller runs.
class FaultyNodes {
 public:
  using Times = std::map<std::string, Time>;  // by node

  explicit FaultyNodes(const NodeCache& nodes) : nodes_(nodes) {}

  // Returns the job's failures that have made a node faulty.
  std::vector<Failure> learnFrom(const Job& job, Time now);

  Times of(const std::string& ns, Time now) const;
  // Returns when each node that the job avoids was cleared: by an administrator, or because the job that accused it
  // proved to be at fault itself.
  Times clearedFor(const Job& job, Time now) const;
  std::vector<std::string> namespaces() const;

 private:
  struct Fault {
    Time time;
    std::optional<Time> withdrawnAt;
  };
  using Faults = std::map<std::pair<std::string, std::string>, Fault>;  // by the node and the job's UID

  const NodeCache& nodes_;
  std::map<std::string, Faults> byNamespace_;
};

}  // namespace trainingjob
