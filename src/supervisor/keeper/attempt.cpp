#include "supervisor/keeper/attempt.h"

#include <sys/mman.h>

#include "supervisor/keeper/container.h"
#include "supervisor/termination_message.h"

namespace trainingjob {
namespace {

std::optional<Directive> directiveThatStarted(const SupervisorOptions& options, int attempt) {
  if (!options.residence || attempt <= options.residence->firstAttempt) return std::nullopt;
  return Directive{Directive::Order::Run, attempt};
}

}  // namespace

std::unique_ptr<SharedState, Attempt::Unmap> Attempt::mapSharedState(int number, bool hasCommand) {
  void* memory = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) cannotSupervise("mmap");
  // With no initializer, so that the large arrays take no memory until they are used.
  std::unique_ptr<SharedState, Unmap> shared(new (memory) SharedState);
  shared->attempt = number;
  shared->hasCommand = hasCommand;
  // Before the observer starts, or it would report a command as running.
  if (!hasCommand) {
    shared->outcome.publish([](Outcome& outcome) {
      outcome = {
          .exitCode = exitCodeOfSignal(SIGTERM), .endedAt = wallNow(), .toldToStop = true, .stoppedByDirective = true};
    });
    shared->stoppedThrough = number;
  }
  return shared;
}

void Attempt::Unmap::operator()(SharedState* shared) const { munmap(shared, sizeof(SharedState)); }

Attempt::Attempt(const SupervisorOptions& options, int number, const std::optional<CommandPlan>& plan,
                 const Inheritance& inheritance, std::set<pid_t>& observers)
    : options_(options),
      earlierOomKills_(countOomKills()),
      shared_(mapSharedState(number, plan.has_value())),
      observer_(options, *shared_, observers, directiveThatStarted(options, number),
                plan ? variableOf(*plan, "TRAINING_CHIEF_HOST") : "", plan ? variableOf(*plan, kResumeVariable) : ""),
      command_(plan ? startCommand(*plan, inheritance, observer_.readyDescriptor(), *shared_) : StartedCommand()),
      family_(command_.pid, observers),
      relay_(std::move(command_.output), *shared_, observer_.cutOffNotice()) {
  if (!plan) outcome_ = *shared_->outcome.get();
  relay_.start();
}

void Attempt::noteReaped(pid_t pid, int waitStatus) {
  observer_.noteReaped(pid, waitStatus);
  family_.noteReaped(pid, waitStatus);
  if (const auto exitCode = family_.exitCode()) noteEnd(*exitCode);
}

void Attempt::abandonCommand() { noteEnd(exitCodeOfSignal(SIGKILL)); }

void Attempt::noteEnd(int exitCode) {
  if (outcome_) return;
  outcome_ = {.exitCode = exitCode,
              .endedAt = wallNow(),
              .oomKilled = countOomKills() > earlierOomKills_,
              .stoppedByDirective = stoppedByDirective_};
  if (stoppedByDirective_) {
    outcome_->toldToStop = true;
  } else {
    interruptions_.explain(*outcome_);
  }
}

void Attempt::publishOutcome() {
  relay_.drain();
  if (shared_->outcome.get() == nullptr) shared_->outcome.publish([&](Outcome& published) { published = *outcome_; });
}

void Attempt::announceFailure() {
  outcome_->awaitsRestart = true;
  publishOutcome();
  observer_.wake();
  // For the processes that it has left behind.
  relay_.start();
}

void Attempt::announceStopped(int throughAttempt) {
  publishOutcome();
  shared_->stoppedThrough = throughAttempt;
  observer_.wake();
}

void Attempt::announceExit() {
  publishOutcome();
  shared_->leaving = true;
  observer_.wake();
}

std::string Attempt::finishOutput() {
  relay_.drain();
  return relay_.lineBreak();
}

void Attempt::writeTerminationLog() const {
  if (options_.terminationLog.empty()) return;
  const auto* composed = shared_->terminationMessage.get();
  // Without an observer's, the message still has to say whether an exit 0 is a success.
  writeSmallFile(options_.terminationLog,
                 composed != nullptr ? composed->data() : composeTerminationMessage(options_, *shared_, "", 0));
}

}  // namespace trainingjob
