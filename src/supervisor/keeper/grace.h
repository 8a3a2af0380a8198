#pragma once

#include "supervisor/shared_state.h"

namespace trainingjob {

// The time between a signal and SIGKILL. It is longer for as long as the group is writing a save.
class Grace {
 public:
  Grace() = default;
  Grace(Duration usual, Duration longest, const SharedState& shared)
      : usual_(usual), longest_(longest), shared_(&shared) {}

  Duration usual() const { return usual_; }
  Duration longest() const { return longest_; }
  Duration now() const { return shared_ != nullptr && shared_->groupIsSaving ? longest_ : usual_; }
  // If it does, the kubelet's SIGKILL comes too late for a process that is not saving.
  bool stretches() const { return longest_ > usual_; }

 private:
  Duration usual_{};
  Duration longest_{};
  const SharedState* shared_ = nullptr;
};

}  // namespace trainingjob
