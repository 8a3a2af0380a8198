#include "supervisor/keeper/lease.h"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "api/timing.h"
#include "protocol/report.h"

namespace trainingjob {
namespace {

// A heartbeat is overdue by then.
constexpr Duration kControllerSilentAfter = kHeartbeatInterval + 1500ms;

void say(const std::string& text) { writeAll(STDERR_FILENO, "trainingjob-supervisor: " + text + "\n"); }

}  // namespace

Lease::Lease(Fence fence) {
  std::thread([state = state_, fence = std::move(fence)] {
    // This very pod may have been given up before it started. Its script may be checking that the folder is empty.
    state->fencedBy = fence.glance();
    for (;;) {
      while (since(state->acceptedAt) < kControllerSilentAfter)
        std::this_thread::sleep_until(state->acceptedAt.load() + kControllerSilentAfter);
      const SteadyTime askedAt = steadyNow();
      if (const auto attempt = fence.read()) {
        state->fencedBy = std::max(state->fencedBy.load(), *attempt);
        state->readAt = askedAt;
      }
      std::this_thread::sleep_for(kCheckInterval);
    }
  }).detach();
}

void Lease::noteAccepted(SteadyTime sentAt) { state_->acceptedAt = std::max(state_->acceptedAt.load(), sentAt); }

Duration Lease::enforce(const Family& family) {
  const Duration left = kLease - since(std::max(state_->acceptedAt.load(), state_->readAt.load()));
  if (left > 0s && held_.empty()) return left;
  const bool wasHolding = !held_.empty();
  for (const ProcessInfo& process : family.members()) {
    if (left > 0s && held_.contains(process.pid)) kill(process.pid, SIGCONT);
    // One that the user has stopped is not ours to wake.
    if (left <= 0s && process.state != 'T' && kill(process.pid, SIGSTOP) == 0) held_.insert(process.pid);
  }
  if (left > 0s) {
    heldEarlier_ = heldFor();
    held_.clear();
    say("no longer holding the command still, after " + formatDuration(since(heldAt_)));
  } else if (!wasHolding && !held_.empty()) {
    heldAt_ = steadyNow();
    say("holding the command still, since neither the controller nor the checkpoint folder has answered for " +
        formatDuration(kLease) + ", and a later attempt may have begun");
  }
  return kQuickCheckInterval;
}

Duration Lease::heldFor() const { return heldEarlier_ + (held_.empty() ? 0ms : since(heldAt_)); }

}  // namespace trainingjob
