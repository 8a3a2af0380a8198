#pragma once

#include <optional>

#include "supervisor/shared_state.h"

namespace trainingjob {

// The signals that asked a running command to stop. Many scripts answer one by exiting 0, which is then no success.
class Interruptions {
 public:
  void note(int signal, bool fromKubelet);
  // Sets toldToStop and interruptedBy, for a command that has just ended.
  void explain(Outcome& outcome) const;

 private:
  bool terminatedByKubelet_ = false;
  int lastStopSignal_ = 0;
  std::optional<SteadyTime> hungUpAt_;
};

}  // namespace trainingjob
