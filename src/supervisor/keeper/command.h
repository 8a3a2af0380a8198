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

// What a command writes to. A warm command has it before its attempt begins.
struct CommandParts {
  HookFiles hookFiles;
  std::array<Pipe, 2> output;
  pid_t warmPid = 0;
  Descriptor gate;  // at which the warm command waits
};

// Returns at once, with the id of a new process that waits for the hosts, and for `observerReady` to be closed. So a
// signal ends those waits as it would end the command. That process then becomes the command, or tells the warm one
// what to run and exits. Exits if no process can be made.
pid_t startCommand(const CommandPlan& plan, const CommandParts& parts, const Inheritance& inheritance,
                   int observerReady, SharedState& shared);

// These two are for a new process that is to become a command.
void enterAttempt(const Inheritance& inheritance, const std::array<Pipe, 2>& output);
void takeEnvironment(const CommandPlan& plan, const HookPaths& hook);

// Replaces this process, or exits as a shell would.
[[noreturn]] void executeWords(std::vector<std::string> words);

[[noreturn]] void exitSaying(int code, const std::string& what);
// Says that a system call has failed, and exits.
[[noreturn]] void cannotSupervise(const std::string& call);

}  // namespace trainingjob
