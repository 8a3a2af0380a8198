#include "resident_supervisor.h"

namespace trainingjob::simulation {
namespace {

constexpr Duration kLongestNeverDirected = 5s;

}  // namespace

ResidentSupervisor::ResidentSupervisor(const Surroundings& around, int attempt, int resumeStep)
    : around_(around),
      sender_(around.universe, around.network, around.referee, around.disk, around.container),
      poll_(around.universe, around.network, around.container, [this](const Directive& each) { obey(each); }) {
  sender_.onAnswer = [this](const HttpResponse& response) { poll_.hear(response); };
  start(attempt, resumeStep);
  poll_.start();
}

void ResidentSupervisor::terminate() {
  if (!script_->running) return exit();
  around_.scripts.terminate(*script_);
}

void ResidentSupervisor::start(int attempt, int resumeStep) {
  script_ = &around_.scripts.start(around_.container, attempt, sender_.lookBeforeStart(attempt, resumeStep),
                                   [this](const Ending& ending) { scriptEnded(ending); });
  sender_.follow(*script_);
  sender_.setProcess({.attempt = attempt});
}

void ResidentSupervisor::scriptEnded(const Ending& ending) {
  const bool byItself = !script_->toldToStop;
  const bool containerEnds = around_.container.toldToStop || (byItself && ending.code == 0);
  ending_ = byItself || containerEnds ? ending : Ending{143};
  lastWords_ = {.toldToStop = !byItself,
                .sharedMemory = sharedMemoryUseOf(*script_),
                .diagnosis = ending_.error,
                .run = LastWords::Run{script_->attempt, wholeSeconds(around_.universe.loop.now()), ending_.oomKilled},
                .unreported = sender_.unreported()};
  if (containerEnds) return exit();
  if (byItself || stoppedAttempt_ < script_->attempt) {
    sender_.setProcess(
        {script_->attempt, ProcessReport::State::Ended, ending.code, formatTerminationMessage("", lastWords_)});
  } else {
    reportStopped();
  }
  watchIdleness(*script_);
}

void ResidentSupervisor::obey(const Directive& directive) {
  sender_.lookAsDirected(directive);
  switch (directive.order) {
    case Directive::Order::Hold:
    case Directive::Order::Look: break;
    case Directive::Order::Prepare:
    case Directive::Order::Save: followPlannedSave(directive); break;
    case Directive::Order::Stop: stop(directive.attempt); break;
    case Directive::Order::Run:
      if (directive.attempt <= std::max(script_->attempt, stoppedAttempt_)) break;
      Referee::require(directive.run.has_value(), "a pod was told to run an attempt, but not from where");
      Referee::require(!script_->running, "a pod was told to run an attempt while it ran another");
      start(directive.attempt, stepOfCheckpoint(directive.run->resumeFrom));
      break;
    case Directive::Order::Exit:
      if (!script_->running) exit();
  }
}

void ResidentSupervisor::followPlannedSave(const Directive& directive) {
  if (directive.attempt != script_->attempt) return;
  if (!script_->running) return sender_.setSaveStep(SaveStep::Ended);
  if (directive.order == Directive::Order::Prepare) return sender_.setSaveStep(SaveStep::Ready);
  around_.referee.controllerStops(*script_);
  around_.scripts.terminate(*script_);
  sender_.setSaveStep(SaveStep::Signalled);
}

void ResidentSupervisor::stop(int attempt) {
  if (attempt < script_->attempt || attempt <= stoppedAttempt_) return;
  stoppedAttempt_ = attempt;
  if (!script_->running) return reportStopped();
  around_.referee.controllerStops(*script_);
  around_.scripts.terminate(*script_);
}

void ResidentSupervisor::reportStopped() {
  ProcessReport process = sender_.process()->attempt == stoppedAttempt_ ? *sender_.process() : ProcessReport{};
  process.attempt = stoppedAttempt_;
  process.state = ProcessReport::State::Stopped;
  sender_.setProcess(std::move(process));
}

void ResidentSupervisor::watchIdleness(const Script& last) {
  if (script_ != &last || !around_.container.running) return;
  const Time endedAt = lastWords_.run->endedAt;
  around_.referee.podIdles(endedAt);
  const Duration left = poll_.patienceLeft(endedAt, kLongestNeverDirected);
  if (left > 0s) return later(around_.universe, around_.container, left, left, [this, &last] { watchIdleness(last); });
  around_.universe.tell("{} has waited too long for a directive", last.pod().name);
  around_.referee.podHarmed(last.pod());
  exit();
}

void ResidentSupervisor::exit() {
  poll_.stop();
  const auto leave = [this] { around_.exit(ending_.code, formatTerminationMessage("", lastWords_)); };
  if (!sender_.owesCheckpoint()) return leave();
  later(around_.universe, around_.container, 0s, 2s, leave);
}

}  // namespace trainingjob::simulation
