#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <unordered_map>

#include "kube/loop.h"

namespace trainingjob::kube {

// The real loop, on the real clocks.
class AsioLoop final : public Loop {
 public:
  Time now() const override;
  Duration uptime() const override;
  void post(Task task) override;
  TimerId after(Duration delay, Task task) override;
  void cancel(TimerId timer) override;

  // Until stop().
  void run();
  void stop() { context_.stop(); }
  boost::asio::io_context& context() { return context_; }

 private:
  boost::asio::io_context context_{1};
  std::unordered_map<TimerId, boost::asio::steady_timer> timers_;
  TimerId lastTimer_ = 0;
};

}  // namespace trainingjob::kube
