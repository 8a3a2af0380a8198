#include "supervisor/keeper/interruptions.h"

#include <csignal>

namespace trainingjob {
namespace {

// SIGHUP also means "read your settings again", so a script that trains on after it can still succeed.
constexpr Duration kLongestExitOnHangUp = 10s;

}  // namespace

void Interruptions::note(int signal, bool fromKubelet) {
  if (signal == SIGTERM && fromKubelet) {
    terminatedByKubelet_ = true;
  } else if (signal == SIGTERM || signal == SIGINT || signal == SIGQUIT) {
    lastStopSignal_ = signal;
  } else if (signal == SIGHUP) {
    hungUpAt_ = steadyNow();
  }
}

void Interruptions::explain(Outcome& outcome) const {
  if (outcome.exitCode == 0 && !terminatedByKubelet_) {
    if (hungUpAt_ && since(*hungUpAt_) <= kLongestExitOnHangUp) outcome.interruptedBy = SIGHUP;
    if (lastStopSignal_ != 0) outcome.interruptedBy = lastStopSignal_;
  }
  outcome.toldToStop = terminatedByKubelet_ || outcome.interruptedBy != 0;
}

}  // namespace trainingjob
