#include "supervisor/keeper/warm_command.h"

#include <sys/socket.h>
#include <unistd.h>

#include "supervisor/keeper/container.h"
#include "supervisor/process_tree.h"
#include "supervisor/stacks/python_hook.h"
#include "supervisor/warm/rehearsal.h"

namespace trainingjob {
namespace {

// No job fills what memoryIsShort() leaves free within this time.
constexpr Duration kMemoryCheckInterval = 2 * kQuickCheckInterval;

}  // namespace

WarmCommand::WarmCommand(const CommandPlan& plan, const Inheritance& inheritance) {
  std::array<int, 2> gate{};
  if (inheritance.hasTerminal || !pythonHookIsOn() ||
      asPythonCommand(plan.words, variableOf(plan, "PATH")).target.empty() || memoryIsShort() ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate.data()) != 0)
    return;
  parts_.gate = Descriptor(gate[0]);
  const Descriptor ownEnd(gate[1]);
  const HookPaths hook = parts_.hookFiles.paths();
  const pid_t pid = fork();
  if (pid == 0) {
    enterAttempt(inheritance, parts_.output);
    takeEnvironment(plan, hook);
    setenv(kGateVariable, std::to_string(dup(ownEnd.get())).c_str(), 1);
    std::vector<std::string> words = plan.words;
    words.insert(words.begin(), {ownProgram(), "warm"});
    executeWords(std::move(words));
  }
  warmProcess() = parts_.warmPid = std::max(pid, 0);
}

Duration WarmCommand::tend() {
  if (parts_.warmPid == 0) return kLongRun;
  if (since(tendedAt_) >= kMemoryCheckInterval) {
    tendedAt_ = steadyNow();
    if (memoryIsShort()) discard();
  }
  return std::max<Duration>(kMemoryCheckInterval - since(tendedAt_), 0ms);
}

void WarmCommand::noteReaped(pid_t pid) {
  if (pid == parts_.warmPid) warmProcess() = parts_.warmPid = 0;
}

std::optional<CommandParts> WarmCommand::take() {
  char ready = 0;
  if (parts_.warmPid == 0 || recv(parts_.gate.get(), &ready, 1, MSG_DONTWAIT) != 1) {
    discard();
    return std::nullopt;
  }
  std::optional parts(std::move(parts_));
  warmProcess() = parts_.warmPid = 0;
  return parts;
}

void WarmCommand::discard() {
  if (parts_.warmPid == 0) return;
  const auto descendants = descendantsOf(parts_.warmPid, {});
  kill(parts_.warmPid, SIGKILL);
  for (const ProcessInfo& process : descendants) kill(process.pid, SIGKILL);
  warmProcess() = parts_.warmPid = 0;
}

}  // namespace trainingjob
