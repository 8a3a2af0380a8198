#pragma once

#include <memory>

#include "supervisor/keeper/command.h"
#include "supervisor/keeper/family.h"
#include "supervisor/keeper/observer_process.h"
#include "supervisor/keeper/relay.h"

namespace trainingjob {

// One run of the command, with an observer, a relay and shared memory of its own. So nothing that was read of one
// attempt can be reported as the next one's.
class CommandRun {
 public:
  // Starts the observer and the command. With no plan there is no command, and the attempt counts as stopped.
  CommandRun(const SupervisorOptions& options, const keeper::CommandState& state,
             const std::optional<CommandPlan>& plan, CommandParts parts, const Inheritance& inheritance,
             std::set<pid_t>& observers);

  SharedState& shared() { return *shared_; }
  Family& family() { return family_; }
  ObserverProcess& observer() { return observer_; }

  // Returns whether that process was the command.
  bool noteReaped(pid_t pid, int waitStatus);

  // Call it when the command has exited 0 by itself. Returns the code that its shell may have hidden, or 0.
  int hiddenExitCode();

  // Each of these tells the observer where the attempt stands.
  void tell(const keeper::action::TellFailure& failure);
  void tell(const keeper::action::TellStopped& stopped);
  void tell(const keeper::action::TellLeaving& leaving);

  // Passes the last output on, and returns what must precede a line of our own on standard error.
  std::string finishOutput();
  void writeTerminationLog() const;

 private:
  struct Unmap {
    void operator()(SharedState* shared) const;
  };

  static std::unique_ptr<SharedState, Unmap> mapSharedState(const keeper::CommandState& state, const HookPaths& hook,
                                                            bool awaitsFiles);
  void publishOutcome(const keeper::End& end, bool awaitsRestart = false);

  const SupervisorOptions& options_;
  std::int64_t earlierOomKills_;
  CommandParts parts_;
  std::unique_ptr<SharedState, Unmap> shared_;
  ObserverProcess observer_;
  pid_t starter_;  // the command itself, unless that is warm
  Family family_;
  Relay relay_;
  std::optional<Time> endedAt_;
  bool oomKilled_ = false;
  bool failureWasHidden_ = false;
};

}  // namespace trainingjob
