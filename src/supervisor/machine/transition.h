#pragma once

#include "supervisor/machine/machine.h"

namespace trainingjob::keeper {

// One call of step(). events.cpp holds what each event does, ticks.cpp what each stage does as time passes, and
// saves.cpp how a stop waits for a save.
class Transition {
 public:
  Transition(State& state, Instant now) : state_(state), now_(now) {}

  void on(const event::Signal& signal);
  void on(const event::CommandEnded& ended);
  void on(const event::Directed& directed);
  void on(const event::Fenced& fenced);
  void on(const event::CleanedUp& cleaned);
  void on(const event::Tick& tick);

  std::vector<Action> actions;

 private:
  void obeyStop(int attempt);
  void obeyRun(const RunValues& run, bool isPlausible);
  void beginDirectedStop();
  void startNextRun();

  void during(Running& stage, const event::Tick& tick);
  void during(Holding& stage, const event::Tick& tick);
  void during(Ending& stage, const event::Tick& tick);
  void during(Killing& stage, const event::Tick& tick);
  void during(Cleaning& /*stage*/, const event::Tick& /*tick*/) {}
  void during(Failed& stage, const event::Tick& tick) { whileIdle(stage.since, tick); }
  void during(Standby& stage, const event::Tick& tick) { whileIdle(stage.since, tick); }
  void during(Leaving& stage, const event::Tick& tick);
  void whileIdle(Instant since, const event::Tick& tick);
  void terminateLoneHelpers(const event::Tick& tick);
  void kill(Goal goal, bool mayTearASave);
  void finishStop(const Goal& goal);
  void giveUp(std::string why);
  void leave(int exitCode, std::string why = "");

  void askAboutSave(Duration longestWait);
  void askBeforeSigterm(Duration alreadyHeld = {});
  bool awaitsAnswer(const event::Tick& tick);
  void hearOfPlannedSave(const Directive& directive);
  // Returns whether it has sent the signal, of which only the next Tick can tell.
  bool followPlannedSave(const event::Tick& tick);
  bool staysForPlannedSave(const Holding& stage, const event::Tick& tick) const;
  bool isBlockedWithNoSave(Ending& stage, const event::Tick& tick);

  template <class... Stages>
  bool isIn() const {
    return (std::holds_alternative<Stages>(state_.stage) || ...);
  }
  // Null unless the processes are being ended.
  Goal* goal() const;
  bool trainsUndisturbed() const {
    return !command_.end && (isIn<Running>() || (isIn<Holding>() && !goal()->byDirective));
  }
  bool isGone(const event::Tick& tick) const { return command_.end && tick.remains == Remains::Nothing; }
  // The time between a signal and SIGKILL. It is longer for as long as the group is writing a save.
  Duration grace(bool isSaving) const {
    return isSaving ? state_.pod->stretchedGrace.value_or(state_.pod->grace) : state_.pod->grace;
  }
  // Where the grace stretches, the kubelet's SIGKILL comes too late for a process that is not saving.
  bool kubeletKeepsTheTime() const {
    return command_.terminatedByKubelet && !(state_.pod && grace(true) > grace(false));
  }

  State& state_;
  CommandState& command_ = state_.command;
  Orders& orders_ = state_.orders;
  Instant now_;
};

}  // namespace trainingjob::keeper
