#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace trainingjob {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;
  char state = '?';
  std::int64_t cpuTicks = 0;  // with those of the children that it has reaped
  std::int64_t reapedCpuTicks = 0;
  std::int64_t caughtSignals = 0;
  bool isFork = false;  // it runs its parent's program

  bool catches(int signal) const { return ((caughtSignals >> (signal - 1)) & 1) != 0; }
};

ProcessInfo readProcess(pid_t pid);

// The function of the kernel in which its main thread sleeps. Empty if it runs, or the kernel does not say.
std::string waitChannelOf(pid_t pid);

// How often its main thread has given up the CPU, or been made to.
std::int64_t wakeUpsOf(pid_t pid);

// Whether its standard input is a pipe, and not the one that we were given.
bool readsOwnPipe(pid_t pid);

// The next attempt's command while it waits, or 0. Processes that are forked after the first call share this value.
std::atomic<pid_t>& warmProcess();

// Every descendant of `root`, whatever its group or session, parents first. Zombies count. Those left out do not, nor
// does the warm process, nor anything below them.
std::vector<ProcessInfo> descendantsOf(pid_t root, const std::set<pid_t>& leftOut);
// For the observer, whose parent is the command's: the command and all that it has started.
std::vector<ProcessInfo> supervisedProcesses();

struct OpenFile {
  std::string descriptor;
  std::string target;  // a path, or such as "socket:[1234]"
};
std::vector<OpenFile> openFilesOf(pid_t pid);

}  // namespace trainingjob
