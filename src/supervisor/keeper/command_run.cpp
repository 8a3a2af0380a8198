#include "supervisor/keeper/command_run.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "supervisor/keeper/clean_exit.h"
#include "supervisor/keeper/container.h"
#include "supervisor/mirroring/own_disk.h"
#include "supervisor/termination_message.h"

namespace trainingjob {
namespace {

std::optional<Directive> directiveThatStarted(const SupervisorOptions& options, int attempt) {
  if (!options.settings || attempt <= options.settings->firstAttempt) return std::nullopt;
  return Directive{Directive::Order::Run, attempt};
}

}  // namespace

std::unique_ptr<SharedState, CommandRun::Unmap> CommandRun::mapSharedState(const keeper::CommandState& state,
                                                                           const HookPaths& hook, bool awaitsFiles) {
  void* memory = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) cannotSupervise("mmap");
  // With no initializer, so that the large arrays take no memory until they are used.
  std::unique_ptr<SharedState, Unmap> shared(new (memory) SharedState);
  shared->attempt = state.attempt;
  shared->hasCommand = state.exists;
  shared->hook = hook;
  shared->awaitsFiles = awaitsFiles;
  // Before the observer starts, or it would report a command as running.
  if (state.end) {
    shared->outcome.publish([&](Outcome& outcome) { outcome = {*state.end, wallNow()}; });
    shared->stoppedThrough = state.attempt;
  }
  return shared;
}

void CommandRun::Unmap::operator()(SharedState* shared) const { munmap(shared, sizeof(SharedState)); }

CommandRun::CommandRun(const SupervisorOptions& options, const keeper::CommandState& state,
                       const std::optional<CommandPlan>& plan, CommandParts parts, const Inheritance& inheritance,
                       std::set<pid_t>& observers)
    : options_(options),
      earlierOomKills_(countOomKills()),
      parts_(std::move(parts)),
      shared_(mapSharedState(state, parts_.hookFiles.paths(),
                             plan && needsFiles(options, variableOf(*plan, kResumeVariable)))),
      observer_(options, *shared_, observers, directiveThatStarted(options, state.attempt),
                plan ? variableOf(*plan, "TRAINING_CHIEF_HOST") : "", plan ? variableOf(*plan, kResumeVariable) : ""),
      starter_(plan ? startCommand(*plan, parts_, inheritance, observer_.readyDescriptor(), *shared_) : 0),
      family_(parts_.warmPid != 0 ? parts_.warmPid : starter_, observers),
      relay_({std::move(parts_.output[0].readEnd), std::move(parts_.output[1].readEnd)}, *shared_,
             observer_.cutOffNotice()) {
  for (Pipe& pipe : parts_.output) pipe.writeEnd.close();
  relay_.start();
}

bool CommandRun::noteReaped(pid_t pid, int waitStatus) {
  observer_.noteReaped(pid, waitStatus);
  // The warm command exits if it has not been told all by then.
  if (pid == starter_) shutdown(parts_.gate.get(), SHUT_WR);
  if (!family_.noteReaped(pid)) return false;
  endedAt_ = wallNow();
  oomKilled_ = countOomKills() > earlierOomKills_;
  return true;
}

int CommandRun::hiddenExitCode() {
  if (!options_.settings || options_.settings->trustsExitCode) return 0;
  relay_.drain();
  const int code = exitCodeOfTrainer(examineCleanExit(options_, *shared_, oomKilled_));
  failureWasHidden_ = code != 0;
  if (failureWasHidden_) {
    writeAll(STDERR_FILENO, relay_.lineBreak() +
                                "trainingjob-supervisor: the command exited 0, but the process that trained had "
                                "failed, so that counts as exit code " +
                                std::to_string(code) + "; spec.completion.trustExitCode turns this off\n");
  }
  return code;
}

void CommandRun::publishOutcome(const keeper::End& end, bool awaitsRestart) {
  relay_.drain();
  if (shared_->outcome.get() != nullptr) return;
  shared_->outcome.publish([&](Outcome& outcome) {
    outcome = {end, endedAt_.value_or(wallNow()), oomKilled_, awaitsRestart, failureWasHidden_};
  });
}

void CommandRun::tell(const keeper::action::TellFailure& failure) {
  publishOutcome(failure.end, /*awaitsRestart=*/true);
  observer_.wake();
  // For the processes that it has left behind.
  relay_.start();
}

void CommandRun::tell(const keeper::action::TellStopped& stopped) {
  publishOutcome(stopped.end);
  shared_->stoppedThrough = stopped.throughAttempt;
  observer_.wake();
}

void CommandRun::tell(const keeper::action::TellLeaving& leaving) {
  if (!leaving.why.empty())
    writeAll(STDERR_FILENO, finishOutput() + "trainingjob-supervisor: exiting, because " + leaving.why + "\n");
  publishOutcome(leaving.end);
  shared_->leaving = true;
  observer_.wake();
}

std::string CommandRun::finishOutput() {
  relay_.drain();
  return relay_.lineBreak();
}

void CommandRun::writeTerminationLog() const {
  if (options_.terminationLog.empty()) return;
  const auto* composed = shared_->terminationMessage.get();
  // Without an observer's, the message still has to say whether an exit 0 is a success.
  writeSmallFile(options_.terminationLog,
                 composed != nullptr ? composed->data() : composeTerminationMessage(options_, *shared_, "", 0));
}

}  // namespace trainingjob
