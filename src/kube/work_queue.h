#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "kube/loop.h"

namespace trainingjob::kube {

// Runs `work` for each key that was added, once however often it was added meanwhile, in the order of arrival.
// The loop gets a turn between any two keys, and a key that kept it long then rests for longer, up to 4 s.
class WorkQueue {
 public:
  using Work = std::function<void(const std::string& key)>;

  WorkQueue(Loop& loop, Work work) : loop_(loop), work_(std::move(work)) {}

  void add(const std::string& key);
  // A key has one timer: the earliest asked for. Running the key clears it.
  void addAfter(const std::string& key, Duration delay);
  // Waits longer each time, until resetBackoff().
  void addWithBackoff(const std::string& key);
  void resetBackoff(const std::string& key) { failures_.erase(key); }

  std::size_t depth() const { return ready_.size(); }

 private:
  struct Wakeup {
    Duration at{};
    Loop::TimerId timer = 0;
  };

  void runNext();
  void rest(const std::string& key, Duration time);

  Loop& loop_;
  Work work_;
  std::deque<std::string> ready_;
  std::unordered_set<std::string> queued_;
  std::unordered_map<std::string, Wakeup> wakeups_;
  std::unordered_map<std::string, int> failures_;
  std::unordered_map<std::string, bool> resting_;  // whether it has come up meanwhile
};

}  // namespace trainingjob::kube
