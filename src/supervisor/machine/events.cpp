#include <algorithm>
#include <csignal>
#include <cstring>

#include "supervisor/machine/transition.h"

namespace trainingjob::keeper {
namespace {

constexpr const char* kToldToTerminate = "it was told to terminate";

}  // namespace

void Transition::on(const event::Signal& signal) {
  const int number = signal.number;
  // An image's STOPSIGNAL can make the kubelet send one of the other two.
  const bool asksToEnd = number == SIGTERM || (signal.fromKubelet && (number == SIGINT || number == SIGQUIT));
  if (isIn<Failed, Standby>() && asksToEnd) return giveUp(std::string("it was sent SIG") + sigabbrev_np(number));
  if (goal() != nullptr && goal()->byDirective) {
    if (asksToEnd) goal()->whyLeaving = kToldToTerminate;
    return;
  }
  if (!isIn<Running, Holding, Ending>()) return;

  // Many scripts answer one of these by exiting 0, which is then no success.
  if (number == SIGTERM && signal.fromKubelet) {
    command_.terminatedByKubelet = true;
  } else if (number == SIGTERM || number == SIGINT || number == SIGQUIT) {
    command_.lastStopSignal = number;
  } else if (number == SIGHUP) {
    command_.hungUpAt = now_;
  }
  if (number != SIGTERM || isIn<Ending>()) {
    actions.emplace_back(action::Forward{number});
  } else if (isIn<Running>()) {
    state_.stage = Holding{now_};
  }
}

void Transition::on(const event::CommandEnded& ended) {
  if (command_.end) return;
  End& end = command_.end.emplace(End{.exitCode = ended.exitCode, .stoppedByDirective = command_.stoppedByDirective});
  if (end.exitCode == 0 && !command_.terminatedByKubelet && !end.stoppedByDirective) {
    // SIGHUP also means "read your settings again", so a script that trains on after it can still succeed.
    if (command_.hungUpAt && now_ - *command_.hungUpAt <= kTimeToAnswerUnderLoad) end.interruptedBy = SIGHUP;
    if (command_.lastStopSignal != 0) end.interruptedBy = command_.lastStopSignal;
  }
  end.toldToStop = end.stoppedByDirective || command_.terminatedByKubelet || end.interruptedBy != 0;
}

void Transition::on(const event::Directed& directed) {
  using enum Directive::Order;
  const Directive& directive = directed.directive;
  orders_.heardAt = now_;
  orders_.last = directive.order;
  const bool isOfThisCommand = directive.attempt == command_.attempt;
  command_.peerLost |= directive.peerLost && isOfThisCommand;
  if (isIn<Leaving>()) return;
  switch (directive.order) {
    case Hold:
    case Scan: break;
    case Prepare:
    case Save:
      if (isOfThisCommand) hearOfPlannedSave(directive);
      break;
    case Stop: obeyStop(directive.attempt); break;
    case Run:
      if (directive.run) obeyRun(*directive.run, directed.isPlausible);
      break;
    case Exit:
      if (isIn<Failed, Standby>()) giveUp("");
      break;
  }
}

void Transition::obeyStop(int attempt) {
  if (attempt < command_.attempt || attempt <= orders_.stoppedThrough) return;
  orders_.stoppedThrough = attempt;
  if (orders_.nextRun && orders_.nextRun->attempt <= attempt) orders_.nextRun.reset();
  if (!isIn<Standby>()) return beginDirectedStop();
  actions.emplace_back(action::TellStopped{*command_.end, attempt});
}

void Transition::obeyRun(const RunValues& run, bool isPlausible) {
  if (run.attempt <=
      std::max({command_.attempt, orders_.stoppedThrough, orders_.nextRun ? orders_.nextRun->attempt : 0}))
    return;
  if (!isPlausible) {
    if (isIn<Failed, Standby>())
      giveUp("attempt " + std::to_string(run.attempt) + " names a checkpoint that is not this job's");
    return;
  }
  orders_.nextRun = run;
  if (isIn<Standby>()) return startNextRun();
  // The Stop was lost or overtaken.
  beginDirectedStop();
}

void Transition::beginDirectedStop() {
  // The kubelet's own SIGTERM has begun a stop already.
  if (command_.terminatedByKubelet || isIn<Cleaning>() || (goal() != nullptr && goal()->byDirective)) return;
  command_.stoppedByDirective = true;
  if (goal() == nullptr) {
    state_.stage = Holding{now_, {.byDirective = true}};
    return;
  }
  *goal() = {true, kToldToTerminate};
  // A SIGTERM from inside the container has no grace, so this stop's begins now.
  if (auto* ending = std::get_if<Ending>(&state_.stage)) ending->since = now_;
}

void Transition::startNextRun() {
  RunValues run = *std::exchange(orders_.nextRun, std::nullopt);
  command_ = {.attempt = run.attempt};
  state_.stage = Running{};
  actions.emplace_back(action::Start{std::move(run)});
}

void Transition::on(const event::Fenced& fenced) {
  if (fenced.attempt <= command_.attempt || isIn<Cleaning, Standby, Leaving>()) return;
  command_.stoppedByDirective = true;
  Goal leaving{true, "attempt " + std::to_string(fenced.attempt) + " has taken over the checkpoint folder"};
  if (!isIn<Killing>()) return kill(std::move(leaving), /*mayTearASave=*/true);
  *goal() = std::move(leaving);
}

void Transition::on(const event::CleanedUp& cleaned) {
  if (!cleaned.succeeded) return giveUp("/dev/shm cannot be emptied");
  if (orders_.nextRun) return startNextRun();
  state_.stage = Standby{now_};
  actions.emplace_back(action::TellStopped{*command_.end, orders_.stoppedThrough});
}

}  // namespace trainingjob::keeper
