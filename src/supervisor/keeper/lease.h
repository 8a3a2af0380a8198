#pragma once

#include <atomic>
#include <memory>
#include <set>

#include "supervisor/fence.h"
#include "supervisor/keeper/family.h"
#include "supervisor/system.h"

namespace trainingjob {

// The command's right to run, which lasts for kLease after the controller or the checkpoint folder has last shown that
// no later attempt has begun. The folder is read only while the controller is silent, and by a thread of its own.
class Lease {
 public:
  explicit Lease(Fence fence);

  // The controller has accepted a report that was sent at that time.
  void noteAccepted(SteadyTime sentAt);

  // The latest attempt whose mark has been seen.
  int fencedBy() const { return state_->fencedBy; }

  // Holds the family still while the lease has run out. Returns the time until it should be called again.
  Duration enforce(const Family& family);
  // For how long it has done so in all.
  Duration heldFor() const;

 private:
  // Shared with the thread, which may hang in the storage for ever.
  struct State {
    std::atomic<SteadyTime> acceptedAt = steadyNow();
    std::atomic<SteadyTime> readAt;
    std::atomic<int> fencedBy;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
  std::set<pid_t> held_;
  SteadyTime heldAt_;
  Duration heldEarlier_{};
};

}  // namespace trainingjob
