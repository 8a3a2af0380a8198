#include <algorithm>
#include <csignal>

#include "supervisor/machine/transition.h"

namespace trainingjob::keeper {
namespace {

// Processes that cannot be saving get only this long, so that they do not hold the next attempt up.
constexpr Duration kGraceOfLeftovers = 4 * kPollInterval;

// Notes since when something has held. Returns whether it has for that long.
bool hasHeldFor(Duration time, bool holds, std::optional<Instant>& since, Instant now) {
  since = holds ? std::optional(since.value_or(now)) : std::nullopt;
  return holds && now - *since >= time;
}

}  // namespace

void Transition::on(const event::Tick& tick) {
  if (!followPlannedSave(tick)) std::visit([&](auto& stage) { during(stage, tick); }, state_.stage);
}

void Transition::during(Running& /*stage*/, const event::Tick& tick) {
  if (!command_.end) return;
  const End& end = *command_.end;
  // A shell or a parent rank can end while the others still save.
  if (command_.save && end.stoppedByDirective && !isGone(tick)) return terminateLoneHelpers(tick);
  if ((end.exitCode == 0 && !end.toldToStop) || !state_.pod) return leave(end.exitCode);
  command_.question.reset();
  state_.stage = Failed{now_};
  actions.emplace_back(action::TellFailure{end});
}

void Transition::during(Holding& stage, const event::Tick& tick) {
  if (std::exchange(stage.mustAsk, false) && !isGone(tick)) askBeforeSigterm();
  const bool hadStayed = std::exchange(stage.hasStayed, staysForPlannedSave(stage, tick));
  if (stage.hasStayed) return;
  // No plan has come, and the script may have begun a save of its own since the last answer.
  if (hadStayed && !command_.save && !awaitsAnswer(tick)) askBeforeSigterm(now_ - stage.since);
  if (awaitsAnswer(tick)) return;
  // No process gets a second SIGTERM. Those that have had theirs are waited for, and the rest get it afterwards.
  auto& save = command_.save;
  const bool sentSigterm = save && save->step >= SaveStep::Signalled && state_.pod->saveSignal == SaveSignal::Term;
  if (sentSigterm && save->step == SaveStep::Signalled && !tick.handlersAreShells) {
    // The grace counts from the signal, but always leaves a moment to exit.
    const bool mayExit = !hasHeldFor(std::min(grace(false), kHeartbeatInterval), true, save->awaitedSince, now_);
    if (kubeletKeepsTheTime() || mayExit || now_ - *save->moment < grace(tick.groupIsSaving)) return;
    return kill(stage.goal, /*mayTearASave=*/true);
  }
  const bool owesSigterm = !(sentSigterm && tick.handlersAreShells);
  if (owesSigterm) actions.emplace_back(action::Forward{SIGTERM});
  state_.stage = Ending{now_, stage.goal, /*commandHadEnded=*/owesSigterm && command_.end};
}

// A shell dies of SIGTERM at once, while the script under it, or what a trap has started, saves.
void Transition::during(Ending& stage, const event::Tick& tick) {
  if (isGone(tick)) return finishStop(stage.goal);
  if (hasHeldFor(kTimeToAnswer, tick.hasIdleLauncher, stage.launchersIdleSince, now_))
    actions.emplace_back(action::KillIdleLaunchers{});
  const bool hasGrace = stage.goal.byDirective || (command_.terminatedByKubelet && !kubeletKeepsTheTime());
  if ((hasGrace && now_ - stage.since >= grace(tick.groupIsSaving)) || isBlockedWithNoSave(stage, tick))
    return kill(stage.goal, /*mayTearASave=*/true);
  if (!stage.goal.byDirective) return terminateLoneHelpers(tick);
  // What a failed command has left would have died with its container.
  if (command_.end && (stage.commandHadEnded || tick.remains <= Remains::Helpers)) {
    const Duration wait = tick.remains == Remains::DataLoaderWorkers ? 0ms : kGraceOfLeftovers;
    stage.killLeftoversAt = std::min(stage.killLeftoversAt, now_ + wait);
  }
  if (now_ >= stage.killLeftoversAt) kill(stage.goal, /*mayTearASave=*/false);
}

void Transition::during(Killing& stage, const event::Tick& tick) {
  if (isGone(tick)) return finishStop(stage.goal);
  // Again each time, since a process may have forked just before it was killed.
  actions.emplace_back(action::KillAll{stage.mayTearASave});
  if (now_ - stage.since <= kLongestKill) return;
  on(event::CommandEnded{exitCodeOfSignal(SIGKILL)});
  giveUp("a process has outlived SIGKILL by " + formatDuration(kLongestKill));
}

void Transition::during(Leaving& stage, const event::Tick& tick) {
  if (tick.mirrorHoldsPod) stage.since = now_;
  // There is time for one observer to hang, and for the next to do its work.
  if (tick.observerHasFinished || now_ - stage.since > kLongestWithoutPulse + kLongestFarewell)
    actions.emplace_back(
        action::Exit{stage.exitCode == 0 && tick.workIsLost ? exitCodeOfSignal(SIGTERM) : stage.exitCode});
}

void Transition::whileIdle(Instant since, const event::Tick& tick) {
  // A scan can still reach the controller in the termination message.
  if (tick.scanAdvances) return;
  // A pod that has never heard from the controller probably cannot reach it. But among thousands of new pods, one that
  // stands by may not be known yet.
  const Duration firstContact = command_.exists ? kHeartbeatInterval : kLongestOutage / 2;
  const Duration limit = orders_.heardAt ? kLongestOutage : firstContact;
  if (now_ - std::max(since, orders_.heardAt.value_or(since)) >= limit)
    giveUp("no command runs, and the controller has not answered for " + formatDuration(limit));
}

// The wait lets a filter such as `tee` write out what it holds.
void Transition::terminateLoneHelpers(const event::Tick& tick) {
  const bool areAlone = command_.end && tick.remains <= Remains::Helpers;
  if (hasHeldFor(2 * kGraceOfLeftovers, areAlone, command_.helpersAloneSince, now_))
    actions.emplace_back(action::TerminateHelpers{});
}

void Transition::kill(Goal goal, bool mayTearASave) {
  command_.question.reset();
  actions.emplace_back(action::KillAll{mayTearASave});
  state_.stage = Killing{now_, std::move(goal), mayTearASave};
}

void Transition::finishStop(const Goal& goal) {
  command_.question.reset();
  if (!goal.whyLeaving.empty()) return giveUp(goal.whyLeaving);
  if (goal.byDirective) {
    state_.stage = Cleaning{};
    actions.emplace_back(action::CleanUp{});
    return;
  }
  // A spare can then start without waiting for the kubelet's word.
  if (state_.pod && command_.terminatedByKubelet)
    actions.emplace_back(action::TellStopped{*command_.end, command_.attempt});
  leave(command_.end->exitCode);
}

// Exits so that the pod is replaced. That must never look like success.
void Transition::giveUp(std::string why) {
  const End& end = *command_.end;
  const bool failedByItself = end.exitCode != 0 && !end.stoppedByDirective;
  leave(failedByItself ? end.exitCode : exitCodeOfSignal(SIGTERM), std::move(why));
}

void Transition::leave(int exitCode, std::string why) {
  actions.emplace_back(action::TellLeaving{*command_.end, std::move(why)});
  state_.stage = Leaving{now_, exitCode};
}

}  // namespace trainingjob::keeper
