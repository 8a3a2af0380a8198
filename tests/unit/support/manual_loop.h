#pragma once

#include <map>

#include "kube/loop.h"

namespace trainingjob::kube {

// A loop whose clock moves only when the test says so.
class ManualLoop final : public Loop {
 public:
  Time now() const override { return Time(Seconds(1'800'000'000)) + uptime_; }
  Duration uptime() const override { return uptime_; }
  void post(Task task) override { after(0s, std::move(task)); }
  TimerId after(Duration delay, Task task) override {
    tasks_.emplace(std::pair(uptime_ + std::max<Duration>(delay, 0s), ++lastTimer_), std::move(task));
    return lastTimer_;
  }
  void cancel(TimerId timer) override {
    std::erase_if(tasks_, [&](const auto& entry) { return entry.first.second == timer; });
  }

  void run(Duration time = 0s) {
    const Duration end = uptime_ + time;
    while (!tasks_.empty() && tasks_.begin()->first.first <= end) {
      const auto next = tasks_.extract(tasks_.begin());
      uptime_ = std::max(uptime_, next.key().first);
      next.mapped()();
    }
    uptime_ = std::max(uptime_, end);
  }
  // For a task that keeps the loop busy.
  void spend(Duration time) { uptime_ += time; }

 private:
  std::map<std::pair<Duration, TimerId>, Task> tasks_;
  Duration uptime_ = 1h;
  TimerId lastTimer_ = 0;
};

}  // namespace trainingjob::kube
