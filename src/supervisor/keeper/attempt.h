#pragma once

#include <memory>

#include "progress/report.h"
#include "supervisor/keeper/command.h"
#include "supervisor/keeper/family.h"
#include "supervisor/keeper/grace.h"
#include "supervisor/keeper/interruptions.h"
#include "supervisor/keeper/observer_process.h"
#include "supervisor/keeper/relay.h"
#include "supervisor/keeper/save_question.h"

namespace trainingjob {

// One run of the command, with an observer, a relay and shared memory of its own. So nothing that was read of one
// attempt can be reported as the next one's.
class Attempt {
 public:
  // Starts the observer and the command. With no plan there is no command, and the attempt counts as stopped.
  Attempt(const SupervisorOptions& options, int number, const std::optional<CommandPlan>& plan,
          const Inheritance& inheritance, std::set<pid_t>& observers);

  int number() const { return shared_->attempt; }
  bool hasCommand() const { return shared_->hasCommand; }
  bool scanAdvances() const { return shared_->scanAdvances; }
  SteadyTime acceptedAt() const { return shared_->acceptedAt; }
  Grace grace() const {
    const Residence& residence = *options_.residence;
    return {residence.grace, residence.stretchedGrace.value_or(residence.grace), *shared_};
  }
  Family& family() { return family_; }
  ObserverProcess& observer() { return observer_; }

  void noteSignal(int signal, bool fromKubelet) { interruptions_.note(signal, fromKubelet); }
  void noteReaped(pid_t pid, int waitStatus);
  // Empty while the command runs.
  const std::optional<Outcome>& outcome() const { return outcome_; }

  // Each of these tells the observer where the attempt stands. The command must have ended.
  void announceFailure();
  void announceStopped(int throughAttempt);
  void announceExit();

  // From now on, the command's end is not its own doing. It has no effect on a command that has ended.
  void markStoppedByDirective() { stoppedByDirective_ = true; }
  SaveQuestion askAboutSave(Duration longestWait) { return {*shared_, observer_, longestWait}; }
  void announceSaveStep(SaveStep step) {
    if (shared_->saveStep.exchange(static_cast<int>(step)) != static_cast<int>(step)) observer_.wake();
  }
  void noteGraceRanOut() { shared_->graceRanOut = true; }
  // For a command that outlives SIGKILL.
  void abandonCommand();

  // Passes the last output on, and returns what must precede a line of our own on standard error.
  std::string finishOutput();
  void writeTerminationLog() const;

 private:
  struct Unmap {
    void operator()(SharedState* shared) const;
  };

  static std::unique_ptr<SharedState, Unmap> mapSharedState(int number, bool hasCommand);
  void noteEnd(int exitCode);
  void publishOutcome();

  const SupervisorOptions& options_;
  std::int64_t earlierOomKills_;
  std::unique_ptr<SharedState, Unmap> shared_;
  ObserverProcess observer_;
  StartedCommand command_;
  Family family_;
  Relay relay_;
  Interruptions interruptions_;
  bool stoppedByDirective_ = false;
  std::optional<Outcome> outcome_;
};

}  // namespace trainingjob
