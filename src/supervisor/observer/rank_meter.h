#pragma once

#include <deque>
#include <functional>
#include <map>

#include "protocol/report.h"
#include "supervisor/stacks/python_hook.h"
#include "supervisor/stacks/ranks.h"
#include "supervisor/system.h"

namespace trainingjob {

// What the supervised processes have moved lately, in bytes a second.
struct Traffic {
  double files = 0;
  // Both leave out the group's meeting port, where a framework polls for ever.
  double network = 0;
  double busiestSocket = 0;
};

// Measures how much each rank waits for the others, and for how long nothing in the pod could get on by itself.
class RankMeter {
 public:
  // `traffic` is called only if all else says that the pod is blocked, since it costs most.
  void measure(const std::vector<ProcessInfo>& processes, const std::function<Traffic()>& traffic, Vitals& vitals);
  // Training has moved, however little that cost.
  void noteMove() { hasMoved_ = true; }
  std::vector<ProcessStack> stacks(bool isRoutine);
  // For how long the pod has been blocked with no main thread awake. Whatever it has printed came from other threads.
  Duration asleepFor() const { return std::chrono::floor<Duration>(measuredAt_ - awakeAt_); }

 private:
  struct Reading {
    Duration sampled;
    Duration waited;
  };

  bool isBlocked(const std::vector<ProcessInfo>& processes, const std::vector<RankProcess>& ranks, Duration elapsed,
                 const std::function<Traffic()>& traffic) const;
  bool anyMainThreadWoke(const std::vector<ProcessInfo>& processes, const std::vector<RankProcess>& ranks,
                         Duration elapsed);
  bool lacksHook(const std::vector<RankProcess>& ranks);
  std::vector<RankPace> measurePaces(const std::vector<RankProcess>& ranks);

  RankFinder finder_;
  bool hasMoved_ = false;
  SteadyTime measuredAt_ = steadyNow();
  SteadyTime freeAt_ = measuredAt_;
  SteadyTime awakeAt_ = measuredAt_;
  bool hookIsOn_ = pythonHookIsOn();
  std::set<pid_t> unhooked_;
  std::map<pid_t, std::int64_t> wakeUps_;
  std::map<pid_t, std::int64_t> cpuTicks_;
  std::map<pid_t, std::deque<Reading>> readings_;  // over the last kPaceWindow
};

}  // namespace trainingjob
