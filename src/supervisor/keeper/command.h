#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/options.h"
#include "supervisor/shared_state.h"
#include "supervisor/system.h"

namespace trainingjob {

// What the supervisor was started with, and each command is to get.
struct Inheritance {
  sigset_t signalMask{};
  bool hasTerminal = false;  // as the foreground process
};

// How to start one attempt's command.
struct CommandPlan {
  std::vector<std::string> words;
  std::optional<std::map<std::string, std::string>> environment;  // if it is not our own
  std::vector<std::string> awaitedHosts;
  std::string announcement;  // written to standard error first
  std::string checkpointFolder;
  bool resumeFromIsOurs = false;   // the user has not set TRAINING_RESUME_FROM
  bool awaitsSaveInSight = false;  // the chief has seen it, perhaps through another mount
};

CommandPlan planFirstCommand(const SupervisorOptions& options);
CommandPlan planDirectedCommand(const SupervisorOptions& options, const RunValues& run);

// Returns one of the command's variables, or an empty text.
std::string variableOf(const CommandPlan& plan, const char* name);

struct StartedCommand {
  pid_t pid = 0;
  std::array<Descriptor, 2> output;
};

// Returns at once. The new process itself waits for the hosts, and for `observerReady` to be closed, so a signal ends
// those waits as it would end the command. Exits if no process can be made.
StartedCommand startCommand(const CommandPlan& plan, const Inheritance& inheritance, int observerReady,
                            SharedState& shared);

// Replaces this process, or exits as a shell would.
[[noreturn]] void executeWords(std::vector<std::string> words);

[[noreturn]] void exitSaying(int code, const std::string& what);
// Says that a system call has failed, and exits.
[[noreturn]] void cannotSupervise(const std::string& call);

}  // namespace trainingjob
