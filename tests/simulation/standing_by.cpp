#include "standing_by.h"

namespace trainingjob::simulation {

StandingBy::StandingBy(const Surroundings& around)
    : around_(around),
      sender_(around.universe, around.network, around.referee, around.disk, around.container),
      poll_(around.universe, around.network, around.container, [this](const Directive& each) { obey(each); }),
      stoppedAttempt_(around.container.pod->firstAttempt - 1) {
  sender_.onAnswer = [this](const HttpResponse& response) { poll_.hear(response); };
  sender_.setProcess({stoppedAttempt_, ProcessReport::State::Stopped});
  sender_.look(stoppedAttempt_ + 1, around.container.pod->saveMemory);
  poll_.start();
  watchIdleness();
}

void StandingBy::terminate() {
  if (started_) return started_->terminate();
  exit();
}

void StandingBy::obey(const Directive& directive) {
  if (directive.order == Directive::Order::Exit) return exit();
  if (directive.attempt <= stoppedAttempt_) return;
  sender_.lookAsDirected(directive);
  if (directive.order == Directive::Order::Stop) {
    stoppedAttempt_ = directive.attempt;
    sender_.setProcess({stoppedAttempt_, ProcessReport::State::Stopped});
  }
  if (directive.order != Directive::Order::Run) return;
  Referee::require(directive.run.has_value(), "a pod was told to run an attempt, but not from where");
  poll_.stop();
  sender_.stop();
  started_ = startSupervisor(around_, directive.attempt, stepOfCheckpoint(directive.run->resumeFrom));
}

void StandingBy::watchIdleness() {
  constexpr Duration kLongestFirstContact = 30s;
  if (started_ || !around_.container.running) return;
  around_.referee.podIdles(around_.container.startedAt);
  const Duration left = poll_.patienceLeft(around_.container.startedAt, kLongestFirstContact);
  if (left > 0s || sender_.isLooking())
    return later(around_.universe, around_.container, std::max<Duration>(left, 1s), std::max<Duration>(left, 1s),
                 [this] { watchIdleness(); });
  around_.universe.tell("{} has stood by for too long", around_.container.pod->name);
  around_.referee.podHarmed(*around_.container.pod);
  exit();
}

void StandingBy::exit() {
  const LastWords::Run run{around_.container.pod->firstAttempt - 1, wholeSeconds(around_.container.startedAt)};
  around_.exit(143, formatTerminationMessage("", {.toldToStop = true, .run = run, .unreported = sender_.unreported()}));
}

}  // namespace trainingjob::simulation
