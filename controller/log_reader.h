#pragma once

#include <deque>
#include <set>
#include <string>

#include "controller/pod_cache.h"
#include "kube/transport.h"

namespace trainingjob {

// Fetches the end of failed containers' logs into the pod cache, a few at a time. A log that cannot be had
// is stored as empty, so that planning goes on without it.
class LogReader {
 public:
  LogReader(kube::Transport& transport, PodCache& pods) : transport_(transport), pods_(pods) {}

  // Does nothing for a pod whose log is already on its way.
  void read(const std::string& ns, const Pod& pod);

 private:
  struct Fetch {
    std::string podUid;
    std::string path;
  };

  void fetchNext();

  kube::Transport& transport_;
  PodCache& pods_;
  std::deque<Fetch> waiting_;
  std::set<std::string> asked_;
  int inFlight_ = 0;
};

}  // namespace trainingjob
