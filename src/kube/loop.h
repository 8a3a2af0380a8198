#pragma once

#include <cstdint>
#include <functional>

#include "base/times.h"

namespace trainingjob::kube {

// The one thread on which the client and its users run, so that none of them needs a lock.
// Whatever has callbacks pending on a loop must live until the loop stops.
class Loop {
 public:
  using Task = std::function<void()>;
  using TimerId = std::uint64_t;

  virtual ~Loop() = default;

  virtual Time now() const = 0;
  // Never jumps, and counts the time for which the process or the machine was paused.
  virtual Duration uptime() const = 0;

  // The only call that other threads may make.
  virtual void post(Task task) = 0;
  virtual TimerId after(Duration delay, Task task) = 0;
  // Does nothing to a timer that has fired, or to id 0.
  virtual void cancel(TimerId timer) = 0;
};

}  // namespace trainingjob::kube
