#pragma once

#include <algorithm>

#include "base/times.h"

namespace trainingjob::kube {

// How many of a batch of like requests may be in flight: four at first, doubling with each round of successes.
// A batch that will be refused, by a quota say, soon costs one request per back-off.
class SlowStart {
 public:
  static constexpr int kWidest = 16;

  bool mayStart(Duration uptime) const { return inFlight_ < window_ && uptime >= pausedUntil_; }
  int inFlight() const { return inFlight_; }
  Duration pausedUntil() const { return pausedUntil_; }

  void started() { ++inFlight_; }
  void succeeded() {
    --inFlight_;
    window_ = std::min(window_ + 1, kWidest);
    failures_ = 0;
  }
  void failed(Duration uptime) {
    --inFlight_;
    window_ = 1;
    if (uptime >= pausedUntil_) pausedUntil_ = uptime + exponentialDelay(500ms, failures_++, 15s);
  }

 private:
  int window_ = 4;
  int inFlight_ = 0;
  int failures_ = 0;
  Duration pausedUntil_{};
};

}  // namespace trainingjob::kube
