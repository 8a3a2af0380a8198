#include "supervisor/keeper/command.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "api/exit_report.h"
#include "base/text.h"
#include "diagnosis/exit_diagnosis.h"
#include "supervisor/dns.h"
#include "supervisor/mount_cache.h"
#include "supervisor/shared_state.h"
#include "supervisor/stacks/python_hook.h"
#include "supervisor/warm/compile_cache.h"

namespace trainingjob {
namespace {

constexpr int kCannotSupervise = 125;
constexpr int kTemporaryFailure = 75;
constexpr int kPipeBytes = 1 << 20;

// warm.py reads this.
[[noreturn]] void openGate(const CommandPlan& plan, int gate) {
  std::string message = std::to_string(plan.words.size()) + '\0';
  for (const std::string& word : plan.words) message += word + '\0';
  for (const auto& [name, value] : ownVariables()) message.append(name).append("=").append(value) += '\0';
  _exit(writeAll(gate, message + '\0') ? 0 : 1);
}

[[noreturn]] void becomeCommand(const CommandPlan& plan, const CommandParts& parts, const Inheritance& inheritance,
                                int observerReady, SharedState& shared) {
  if (parts.warmPid == 0) writeAll(STDERR_FILENO, plan.announcement);
  enterAttempt(inheritance, parts.output);
  awaitNames(plan.awaitedHosts);
  // The observer must see which checkpoints are old before the command can write a new one.
  while (!awaitReadable(observerReady, kHeartbeatInterval) && shared.scanAdvances) continue;
  while (shared.awaitsFiles && shared.refusal.get() == nullptr) std::this_thread::sleep_for(keeper::kPollInterval / 5);
  if (const auto* why = shared.refusal.get())
    exitSaying(kTemporaryFailure, std::string("the command cannot start yet: ") + why->data());
  if (plan.awaitsSaveInSight) awaitSaveInSight(variableOf(plan, kResumeVariable));
  shared.commandStarted = true;
  takeEnvironment(plan, shared.hook);
  if (parts.warmPid != 0) openGate(plan, parts.gate.get());
  executeWords(plan.words);
}

CommandPlan planOf(const SupervisorOptions& options, const std::optional<RunValues>& run) {
  const PodSettings& settings = *options.settings;
  Command command = commandFor(settings, {options.command, ownVariables()}, run);
  // torchrun would kill a rank 30 s after SIGTERM, though it is saving.
  if (settings.stretchedGrace && settings.identity.framework == Framework::PyTorch)
    command.environment.emplace("TORCH_ELASTIC_SHUTDOWN_TIMEOUT", std::to_string(settings.stretchedGrace->count()));
  // Among several, only the first process writes that cache, so after a restart it alone would skip compiling.
  const auto& replicas = settings.identity.replicas;
  if (settings.identity.framework == Framework::JAX && replicas.size() == 1 && replicas.begin()->second == 1)
    command.environment.emplace(kJaxCacheVariable, kJaxCache);
  if (settings.identity.framework == Framework::Generic) {
    static const MemoryFile hosts("trainingjob-hosts");
    hosts.replace(
        allHosts(settings.identity, run.value_or(RunValues{settings.firstAttempt, "", settings.firstKeptPods})));
    command.environment.emplace("TRAINING_HOSTS_FILE", hosts.path());
  }
  if (settings.saveInterval)
    command.environment["TRAININGJOB_SAVE_EVERY"] = std::to_string(settings.saveInterval->count());
  return {.words = std::move(command.words),
          .environment = std::move(command.environment),
          .awaitedHosts = options.awaitedHosts,
          .checkpointFolder = settings.checkpointDir.starts_with('/') ? settings.checkpointDir : "",
          .resumeFromIsOurs = std::ranges::count(settings.ownValues, kResumeVariable) == 0,
          .awaitsSaveInSight =
              settings.identity.replica != settings.identity.chief() && settings.checkpointDir.starts_with('/')};
}

}  // namespace

CommandPlan planFirstCommand(const SupervisorOptions& options) {
  if (!options.settings) return {.words = options.command, .awaitedHosts = options.awaitedHosts};
  return planOf(options, std::nullopt);
}

CommandPlan planDirectedCommand(const SupervisorOptions& options, const RunValues& run) {
  CommandPlan plan = planOf(options, run);
  if (run.attempt == options.settings->firstAttempt) return plan;
  plan.awaitedHosts = awaitedHosts(options.settings->identity, run);
  plan.announcement = attemptMark(run.attempt);
  return plan;
}

std::string variableOf(const CommandPlan& plan, const char* name) {
  if (!plan.environment) return variable(name);
  return plan.environment->contains(name) ? plan.environment->at(name) : "";
}

pid_t startCommand(const CommandPlan& plan, const CommandParts& parts, const Inheritance& inheritance,
                   int observerReady, SharedState& shared) {
  if (parts.output[0].writeEnd.get() < 0 || parts.output[1].writeEnd.get() < 0) cannotSupervise("pipe");
  // What a warm command's imports have printed is relayed at once, and belongs after this.
  if (parts.warmPid != 0) writeAll(STDERR_FILENO, plan.announcement);
  const pid_t pid = fork();
  if (pid == 0) becomeCommand(plan, parts, inheritance, observerReady, shared);
  if (pid < 0) cannotSupervise("fork");
  return pid;
}

void enterAttempt(const Inheritance& inheritance, const std::array<Pipe, 2>& output) {
  // In a group of its own, a script's `kill 0` is not taken for an order to stop.
  setpgid(0, 0);
  if (inheritance.hasTerminal) tcsetpgrp(STDIN_FILENO, getpgrp());
  pthread_sigmask(SIG_SETMASK, &inheritance.signalMask, nullptr);
  for (const Pipe& pipe : output) fcntl(pipe.writeEnd.get(), F_SETPIPE_SZ, kPipeBytes);
  dup2(output[0].writeEnd.get(), STDOUT_FILENO);
  dup2(output[1].writeEnd.get(), STDERR_FILENO);
}

void takeEnvironment(const CommandPlan& plan, const HookPaths& hook) {
  if (plan.environment) {
    clearenv();
    for (const auto& [name, value] : *plan.environment) setenv(name.c_str(), value.c_str(), 1);
  }
  enablePythonHook(hook, plan.checkpointFolder, plan.resumeFromIsOurs);
}

void exitSaying(int code, const std::string& what) {
  writeAll(STDERR_FILENO, "trainingjob-supervisor: " + what + "\n");
  _exit(code);
}

void executeWords(std::vector<std::string> words) {
  execvp(words[0].c_str(), pointersTo(words).data());
  const int error = errno;
  const std::string name = printable(words[0], 200);
  if (error == ENOENT) exitSaying(kNoSuchCommand, name + ": command not found");
  exitSaying(kNotExecutable, name + ": " + std::strerror(error));
}

void cannotSupervise(const std::string& call) { exitSaying(kCannotSupervise, call + ": " + std::strerror(errno)); }

}  // namespace trainingjob
