#include <algorithm>

#include "supervisor/machine/transition.h"

namespace trainingjob::keeper {
namespace {

// After SIGTERM, for a command that has lost a peer and writes no save.
constexpr Duration kGraceWhenBlocked = 8s;

// A kubelet's SIGKILL comes on time, and the script must have its SIGTERM before.
Duration mostOf(Duration grace) { return grace * 4 / 5; }

}  // namespace

void Transition::askAboutSave(Duration longestWait) {
  command_.question = {now_, longestWait};
  actions.emplace_back(action::AskAboutSave{++command_.questions});
}

void Transition::askBeforeSigterm(Duration alreadyHeld) {
  if (!state_.pod || state_.pod->saveGrace == 0s || command_.question) return;
  const Duration most = command_.terminatedByKubelet ? mostOf(grace(true)) - alreadyHeld : Duration::max();
  askAboutSave(std::min<Duration>(state_.pod->saveGrace + 1s, most));
}

// An observer that does not answer holds nothing up for long.
bool Transition::awaitsAnswer(const event::Tick& tick) {
  auto& question = command_.question;
  if (!question) return false;
  const Duration limit = tick.isSaving ? question->longestWait : std::min(kTimeToAnswer / 2, question->longestWait);
  if (tick.answeredQuestion == command_.questions || now_ - question->askedAt > limit) question.reset();
  return question.has_value();
}

void Transition::hearOfPlannedSave(const Directive& directive) {
  if (!state_.pod->saveSignal) return;
  auto& save = command_.save;
  const bool isNew = !save;
  if (isNew) save = PlannedSave{};
  const bool isScheduled = directive.order == Directive::Order::Save && !save->moment;
  if (isScheduled) save->moment = now_ + directive.delay;
  // It asks twice, since a save may have begun while the other pods were getting ready.
  if ((isNew || isScheduled) && trainsUndisturbed()) askBeforeSigterm();
}

bool Transition::followPlannedSave(const event::Tick& tick) {
  if (!command_.save) return false;
  PlannedSave& save = *command_.save;
  bool sends = false;
  if (save.step == SaveStep::Signalled) {
    if (!tick.handlersRun) save.step = SaveStep::Ended;
  } else if (!trainsUndisturbed()) {
    save.step = SaveStep::Ended;
  } else if (save.step != SaveStep::Ended && !awaitsAnswer(tick)) {
    sends = save.moment && now_ >= *save.moment;
    save.step = sends ? SaveStep::Signalled : SaveStep::Ready;
  }
  if (sends) {
    save.moment = now_;
    command_.stoppedByDirective = true;
    actions.emplace_back(action::SendSaveSignal{});
  }
  actions.emplace_back(action::TellSaveStep{save.step});
  return sends;
}

// A pod that leaves stays in its group through a planned save, so the kubelet's SIGTERM must not come first.
bool Transition::staysForPlannedSave(const Holding& stage, const event::Tick& tick) const {
  using enum Directive::Order;
  const bool groupGoesOn = orders_.last == Run || orders_.last == Prepare || orders_.last == Save;
  if (!command_.terminatedByKubelet || !groupGoesOn || !state_.pod->saveSignal || !trainsUndisturbed()) return false;
  const Duration held = now_ - stage.since;
  if (command_.save) return held < mostOf(grace(tick.groupIsSaving));
  // The controller has a moment to say that a save is planned.
  const bool controllerAnswers = now_ - *orders_.heardAt < kLongestDirectiveWait + kHeartbeatInterval;
  return !state_.pod->restartsAlone && controllerAnswers &&
         held < std::min(kTimeToAnswer + kClockSkew, grace(false) / 5);
}

// A Python handler cannot run while its process waits in a collective, so the rest of the grace would be wasted.
bool Transition::isBlockedWithNoSave(Ending& stage, const event::Tick& tick) {
  if (!command_.peerLost || now_ - stage.since < kGraceWhenBlocked || state_.pod->saveGrace == 0s) return false;
  if (!std::exchange(stage.hasAskedAgain, true)) askAboutSave(Duration::max());
  if (tick.isSaving) command_.question.reset();
  return command_.question && !awaitsAnswer(tick);
}

}  // namespace trainingjob::keeper
