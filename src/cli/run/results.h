#pragma once

#include <future>

#include "cli/job_client.h"
#include "cli/logs/log_output.h"

namespace trainingjob::cli {

// Fetches what the chief has made, in a job that has nowhere to keep it.
class ResultsPickUp {
 public:
  explicit ResultsPickUp(LogOutput& output) : output_(output) {}

  // Starts a fetch if the chief waits for one, and does not block. How that ends is told on the output.
  void notice(const JobClient& client);
  // For a fetch that is under way. Returns whether no file was left behind.
  bool wait() { return !fetch_.valid() || fetch_.get(); }

 private:
  LogOutput& output_;
  int attempt_ = 0;  // of the last fetch
  std::future<bool> fetch_;
};

}  // namespace trainingjob::cli
