#pragma once

#include <set>
#include <string>

#include "controller/pod_cache.h"
#include "kube/client.h"

namespace trainingjob {

// Fetches the end of failed containers' logs into the pod cache. A log that cannot be had is stored as empty,
// so that planning goes on without it.
class LogReader {
 public:
  LogReader(kube::Client& client, PodCache& pods) : client_(client), pods_(pods) {}

  // Does nothing for a pod whose log is already on its way.
  void read(const Job& job, const Pod& pod);

 private:
  kube::Client& client_;
  PodCache& pods_;
  std::set<std::string> asked_;
};

}  // namespace trainingjob
