#pragma once

#include <sys/wait.h>

#include <set>
#include <vector>

#include "supervisor/machine/messages.h"
#include "supervisor/process_tree.h"
#include "supervisor/trainers.h"

namespace trainingjob {

inline int exitCodeOfStatus(int waitStatus) {
  return WIFSIGNALED(waitStatus) ? keeper::exitCodeOfSignal(WTERMSIG(waitStatus)) : WEXITSTATUS(waitStatus);
}

// A command and all that it has started. The keeper adopts orphans, so that is every descendant but the observers.
class Family {
 public:
  // The id 0 stands for no command.
  Family(pid_t command, const std::set<pid_t>& observers) : command_(command), observers_(observers) {}

  std::vector<ProcessInfo> members() const;
  // Returns whether that process was the command.
  bool noteReaped(pid_t pid);

  // Each fills in its part of the Tick.
  void senseProcesses(keeper::event::Tick& tick) const;
  void senseHandlers(keeper::event::Tick& tick);

  // Each carries out the action of its name.
  void forward(int signal) const;
  void sendSaveSignal(int signal);
  void terminateHelpers() const;
  void killIdleLaunchers() const;
  void killAll() const;

 private:
  pid_t command_;  // 0 once it is reaped
  const std::set<pid_t>& observers_;
  SaveHandlers handlers_;
};

}  // namespace trainingjob
