#pragma once

#include "supervisor/keeper/command.h"

namespace trainingjob {

// The next attempt's command, which does its imports and then waits at its gate. Until then it is no part of any
// attempt, and what it prints stays in its pipes.
class WarmCommand {
 public:
  // Starts nothing unless the plan's command is a Python script, and there is memory to spare.
  WarmCommand(const CommandPlan& plan, const Inheritance& inheritance);
  WarmCommand(const WarmCommand&) = delete;
  WarmCommand& operator=(const WarmCommand&) = delete;
  ~WarmCommand() { discard(); }

  // Ends it if memory has become short. Returns how soon to call again.
  Duration tend();
  void noteReaped(pid_t pid);

  // Empty unless its imports are done. Either way, it is no longer this object's.
  std::optional<CommandParts> take();

 private:
  void discard();

  CommandParts parts_;
  SteadyTime tendedAt_ = steadyNow();
};

}  // namespace trainingjob
