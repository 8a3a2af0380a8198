#include "kube/asio_loop.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <ctime>

namespace trainingjob::kube {

Time AsioLoop::now() const { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

Duration AsioLoop::uptime() const {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return Seconds(time.tv_sec) + std::chrono::floor<Duration>(std::chrono::nanoseconds(time.tv_nsec));
}

void AsioLoop::post(Task task) { boost::asio::post(context_, std::move(task)); }

Loop::TimerId AsioLoop::after(Duration delay, Task task) {
  const TimerId id = ++lastTimer_;
  timers_.try_emplace(id, context_, delay).first->second.async_wait([this, id, task = std::move(task)](const auto&) {
    if (timers_.erase(id) > 0) task();
  });
  return id;
}

void AsioLoop::cancel(TimerId timer) { timers_.erase(timer); }

void AsioLoop::run() {
  const auto keepRunning = boost::asio::make_work_guard(context_);
  context_.run();
}

}  // namespace trainingjob::kube
