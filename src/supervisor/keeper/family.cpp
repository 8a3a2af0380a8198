#include "supervisor/keeper/family.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "supervisor/stacks/python_agent.h"

namespace trainingjob {
namespace {

void deliver(pid_t pid, int signal) {
  kill(pid, signal);
  if (signal == SIGTERM) kill(pid, SIGCONT);
}

std::vector<pid_t> idleLaunchersAmong(const std::vector<ProcessInfo>& processes) {
  std::vector<pid_t> idle;
  for (const ProcessInfo& process : processes) {
    if (isTorchrun(process) && std::ranges::count(processes, process.pid, &ProcessInfo::parent) == 0)
      idle.push_back(process.pid);
  }
  return idle;
}

}  // namespace

std::vector<ProcessInfo> Family::members() const { return descendantsOf(getpid(), observers_); }

bool Family::noteReaped(pid_t pid) {
  if (pid != command_) return false;
  command_ = 0;
  return true;
}

void Family::senseProcesses(keeper::event::Tick& tick) const {
  using enum keeper::Remains;
  const auto left = members();
  tick.hasIdleLauncher = !idleLaunchersAmong(left).empty();
  tick.remains = std::ranges::all_of(left, isHelper) ? Helpers : Others;
  if (std::ranges::all_of(left, isDataLoaderWorker)) tick.remains = left.empty() ? Nothing : DataLoaderWorkers;
}

void Family::senseHandlers(keeper::event::Tick& tick) {
  std::erase_if(handlers_.pids, [](pid_t pid) {
    const ProcessInfo process = readProcess(pid);
    return process.pid == 0 || process.state == 'Z';
  });
  tick.handlersRun = !handlers_.pids.empty();
  tick.handlersAreShells = handlers_.areShells;
}

void Family::forward(int signal) const {
  // All are listed before any is signalled, or a command that a handler starts would get the signal too.
  std::vector<pid_t> recipients;
  // By its id, in case there is no /proc.
  if (command_ != 0) recipients.push_back(command_);
  for (const ProcessInfo& process : members()) {
    // These two are messages, which would kill a process that does not expect them.
    const bool unexpected = (signal == SIGUSR1 || signal == SIGUSR2) && !process.catches(signal);
    if (process.pid != command_ && !isHelper(process) && !unexpected) recipients.push_back(process.pid);
  }
  for (const pid_t pid : recipients) deliver(pid, signal);
}

void Family::sendSaveSignal(int signal) {
  const auto processes = members();
  handlers_ = findSaveHandlers(processes, signal);
  if (signal == SIGTERM && handlers_.areShells) return forward(signal);
  // The stop's own SIGTERM wakes them.
  for (const pid_t pid : wrappersOf(handlers_.pids, processes)) kill(pid, SIGSTOP);
  for (const pid_t pid : handlers_.pids) {
    const auto agent = signal == SIGTERM ? PythonAgent::find(pid) : std::nullopt;
    if (!agent || !agent->askToStop()) kill(pid, signal);
  }
}

void Family::terminateHelpers() const {
  for (const ProcessInfo& process : members()) {
    // Ray answers SIGTERM with a drain that outlasts the grace period.
    if (isHelper(process)) deliver(process.pid, isRayDaemon(process) ? SIGKILL : SIGTERM);
  }
}

void Family::killIdleLaunchers() const {
  for (const pid_t pid : idleLaunchersAmong(members())) kill(pid, SIGKILL);
}

void Family::killAll() const {
  if (command_ != 0) kill(command_, SIGKILL);
  for (const ProcessInfo& process : members()) kill(process.pid, SIGKILL);
}

}  // namespace trainingjob
