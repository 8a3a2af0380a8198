#include "kube/work_queue.h"

namespace trainingjob::kube {
namespace {

constexpr Duration kFirstBackoff = 100ms;
constexpr Duration kLongestBackoff = 10s;
constexpr Duration kLongWork = 50ms;
constexpr int kRestPerWork = 4;
constexpr Duration kLongestRest = 4s;

}  // namespace

void WorkQueue::add(const std::string& key) {
  if (!queued_.insert(key).second) return;
  ready_.push_back(key);
  if (ready_.size() == 1) loop_.post([this] { runNext(); });
}

void WorkQueue::addAfter(const std::string& key, Duration delay) {
  if (delay <= 0s) return add(key);
  const Duration at = loop_.uptime() + delay;
  Wakeup& wakeup = wakeups_[key];
  if (wakeup.timer != 0 && wakeup.at <= at) return;
  loop_.cancel(wakeup.timer);
  wakeup = {at, loop_.after(delay, [this, key] { add(key); })};
}

void WorkQueue::addWithBackoff(const std::string& key) {
  addAfter(key, exponentialDelay(kFirstBackoff, failures_[key]++, kLongestBackoff));
}

void WorkQueue::runNext() {
  const std::string key = std::move(ready_.front());
  ready_.pop_front();
  queued_.erase(key);
  if (const auto wakeup = wakeups_.extract(key)) loop_.cancel(wakeup.mapped().timer);
  if (!ready_.empty()) loop_.post([this] { runNext(); });
  if (const auto resting = resting_.find(key); resting != resting_.end()) {
    resting->second = true;
    return;
  }
  const Duration began = loop_.uptime();
  work_(key);
  if (const Duration took = loop_.uptime() - began; took > kLongWork)
    rest(key, std::min(kRestPerWork * took, kLongestRest));
}

void WorkQueue::rest(const std::string& key, Duration time) {
  resting_[key] = false;
  loop_.after(time, [this, key] {
    if (resting_.extract(key).mapped()) add(key);
  });
}

}  // namespace trainingjob::kube
