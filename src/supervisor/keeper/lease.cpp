#include "supervisor/keeper/lease.h"

#include <csignal>
#include <thread>

#include "api/timing.h"
#include "protocol/report.h"

namespace trainingjob {
namespace {

// A heartbeat is overdue by then.
constexpr Duration kControllerSilentAfter = kHeartbeatInterval + 1500ms;

}  // namespace

Lease::Lease(Fence fence) {
  std::thread([state = state_, fence = std::move(fence)] {
    // The first scan is at once, since this very pod may have been given up before it started.
    for (;;) {
      const SteadyTime askedAt = steadyNow();
      if (const auto attempt = fence.read()) {
        state->fencedBy = std::max(state->fencedBy.load(), *attempt);
        state->readAt = askedAt;
      }
      std::this_thread::sleep_for(kCheckInterval);
      while (since(state->acceptedAt) < kControllerSilentAfter)
        std::this_thread::sleep_until(state->acceptedAt.load() + kControllerSilentAfter);
    }
  }).detach();
}

void Lease::noteAccepted(SteadyTime sentAt) { state_->acceptedAt = std::max(state_->acceptedAt.load(), sentAt); }

Duration Lease::enforce(const Family& family) {
  const Duration left = kLease - since(std::max(state_->acceptedAt.load(), state_->readAt.load()));
  if (left > 0s && held_.empty()) return left;
  for (const ProcessInfo& process : family.members()) {
    if (left > 0s && held_.contains(process.pid)) kill(process.pid, SIGCONT);
    // One that the user has stopped is not ours to wake.
    if (left <= 0s && process.state != 'T' && kill(process.pid, SIGSTOP) == 0) held_.insert(process.pid);
  }
  if (left > 0s) held_.clear();
  return kQuickCheckInterval;
}

}  // namespace trainingjob
