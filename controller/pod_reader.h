#pragma once

#include <set>
#include <string>

#include "controller/pod_cache.h"
#include "kube/client.h"

namespace trainingjob {

// Fetches into the pod cache what a plan needs to know of a pod that has exited, beyond what the watch has shown.
// It asks nothing that is already on its way.
class PodReader {
 public:
  PodReader(kube::Client& client, PodCache& pods) : client_(client), pods_(pods) {}

  // A log that cannot be had is stored as empty, so that planning goes on without it.
  void readLog(const Job& job, const Pod& pod);
  void confirmExit(const Job& job, const Pod& pod);

 private:
  kube::Client& client_;
  PodCache& pods_;
  std::set<std::string> asked_;
};

}  // namespace trainingjob
