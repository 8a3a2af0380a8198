#pragma once

#include <deque>
#include <functional>
#include <map>

#include "protocol/report.h"
#include "supervisor/stacks/ranks.h"
#include "supervisor/system.h"

namespace trainingjob {

// What the supervised processes have moved lately, in bytes a second.
struct Traffic {
  double files = 0;
  double network = 0;  // but for the group's meeting port, where a framework polls for ever
};

// Measures how much each rank waits for the others, and for how long nothing in the pod could get on by itself.
class RankMeter {
 public:
  // `traffic` is called only if all else says that the pod is blocked, since it costs most.
  void measure(const std::vector<ProcessInfo>& processes, const std::function<Traffic()>& traffic, Vitals& vitals);
  // Training has moved, however little that cost.
  void noteMove() { hasMoved_ = true; }
  std::vector<ProcessStack> stacks();

 private:
  struct Reading {
    Duration sampled;
    Duration waited;
  };

  bool isBlocked(const std::vector<ProcessInfo>& processes, const std::vector<RankProcess>& ranks, Duration elapsed,
                 const std::function<Traffic()>& traffic) const;
  std::vector<RankPace> measurePaces(const std::vector<RankProcess>& ranks);

  RankFinder finder_;
  bool hasMoved_ = false;
  SteadyTime measuredAt_ = steadyNow();
  SteadyTime freeAt_ = measuredAt_;
  std::map<pid_t, std::int64_t> cpuTicks_;
  std::map<pid_t, std::deque<Reading>> readings_;  // over the last kPaceWindow
};

}  // namespace trainingjob
