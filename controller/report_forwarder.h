#pragma once

#include <memory>
#include <string>

#include "kube/loop.h"
#include "kube/transport.h"
#include "server/http.h"

namespace trainingjob {

// Passes a report that reached a follower on to the leader, and its answer back.
class ReportForwarder {
 public:
  explicit ReportForwarder(kube::Loop& loop) : loop_(loop) {}

  void forward(const std::string& leaderUrl, const HttpRequest& report, const Respond& respond);

 private:
  kube::Loop& loop_;
  std::string leaderUrl_;
  std::unique_ptr<kube::Transport> transport_;
  int inFlight_ = 0;
};

}  // namespace trainingjob
