#include "supervisor.h"

#include <csignal>

#include "checkpoints/choice.h"

namespace trainingjob::simulation {

Supervisor::Supervisor(const Surroundings& around)
    : around_(around),
      sender_(around.universe, around.network, around.referee, around.disk, around.container),
      poll_(around.universe, around.network, around.container, [this](const Directive& each) { hear(each); }) {
  sender_.onAnswer = [this](const HttpResponse& response) { poll_.hear(response); };
  const SaveMemory memory = settings_.saveMemory.value_or(SaveMemory());
  if (settings_.standsBy) {
    sender_.setProcess({state_.command.attempt, ProcessReport::State::Stopped});
    sender_.scan(settings_.firstAttempt, memory);
  } else {
    sender_.scanAtOnce(settings_.firstAttempt, memory);
    if (sender_.hasFoundEarlierRun() && !settings_.restartsAlone) {
      refuseToStart();
    } else {
      start({settings_.firstAttempt, around.container.pod->resumeFrom});
    }
  }
  poll_.start();
  tick();
}

void Supervisor::terminate() {
  feed(keeper::event::Signal{SIGTERM, /*fromKubelet=*/true});
  tick();
}

void Supervisor::feed(const keeper::Event& event) {
  if (!around_.container.running) return;
  for (const keeper::Action& action : keeper::step(state_, event, around_.universe.loop.uptime()))
    std::visit([this](const auto& each) { perform(each); }, action);
}

void Supervisor::tick() {
  if (!around_.container.running) return;
  const bool isSaving = scriptRuns() && script_->writing;
  if (!isSaving) answeredQuestion_ = question_;
  const std::size_t stage = state_.stage.index();
  feed(keeper::event::Tick{.remains = scriptRuns() ? keeper::Remains::Others : keeper::Remains::Nothing,
                           .handlersRun = scriptRuns(),
                           .answeredQuestion = answeredQuestion_,
                           .isSaving = isSaving,
                           .scanAdvances = sender_.isScanning(),
                           .observerHasFinished = observerHasFinished_});
  if (state_.stage.index() != stage) return tick();
  if (!scriptRuns() && !settings_.identity.spare) around_.referee.podIdles(endedAt_);
  // A machine that merely runs its command needs no ticks, and the others get fewer than in a pod, to save time.
  const int timer = ++timer_;
  if (std::holds_alternative<keeper::Running>(state_.stage) && !state_.command.save) return;
  const Duration wait = 4 * keeper::timeToNextTick(state_, around_.universe.loop.uptime());
  later(around_.universe, around_.container, wait, wait, [this, timer] {
    if (timer == timer_) tick();
  });
}

void Supervisor::hear(const Directive& directive) {
  sender_.scanAsDirected(directive);
  if (directive.order == Directive::Order::Run && directive.attempt > state_.command.attempt) {
    Referee::require(directive.run.has_value(), "a pod was told to run an attempt, but not from where");
    Referee::require(!scriptRuns(), "a pod was told to run an attempt while it ran another");
    if (around_.container.pod->id.replica.role == Role::Chief) around_.referee.chiefDirected(*around_.container.pod);
  }
  feed(keeper::event::Directed{directive, !directive.run || isPlausible(settings_, *directive.run)});
  tick();
}

void Supervisor::start(const RunValues& run) {
  question_ = answeredQuestion_ = 0;
  exitReport_.clear();
  const auto onEnd = [this](const Ending& ending) {
    ending_ = ending;
    endedAt_ = around_.universe.loop.now();
    feed(keeper::event::CommandEnded{ending.code});
    tick();
  };
  script_ = &around_.scripts.start(around_.container, *replicaIn(settings_.identity, run), run.attempt,
                                   stepOfCheckpoint(run.resumeFrom), onEnd);
  sender_.follow(*script_);
  sender_.setProcess({.attempt = run.attempt});
}

void Supervisor::refuseToStart() {
  around_.referee.count("first chiefs that were made again after they had saved");
  around_.referee.podHarmed(*around_.container.pod);
  ending_ = {1, Diagnosis{Cause::Transient, kEarlierRunRefusal}};
  endedAt_ = around_.universe.loop.now();
  sender_.setProcess({.attempt = settings_.firstAttempt});
  feed(keeper::event::CommandEnded{ending_.code});
}

void Supervisor::signalScript() {
  if (!scriptRuns()) return;
  if (state_.command.stoppedByDirective) around_.referee.controllerStops(*script_);
  around_.scripts.terminate(*script_);
}

void Supervisor::perform(keeper::action::KillAll /*action*/) {
  later(around_.universe, around_.container, 1ms, 20ms, [this, script = script_] { around_.scripts.kill(*script); });
}

void Supervisor::composeExitReport(const keeper::End& end) {
  if (!exitReport_.empty()) return;
  exitReport_ = formatTerminationMessage(
      "", {.toldToStop = end.toldToStop,
           .sharedMemory = script_ != nullptr ? sharedMemoryUseOf(*script_) : SharedMemoryUse{},
           .diagnosis = end.stoppedByDirective ? std::nullopt : ending_.error,
           .run = ExitReport::Run{state_.command.attempt, endedAt_, ending_.oomKilled},
           .unreported = sender_.unreported()});
}

void Supervisor::perform(const keeper::action::TellFailure& failure) {
  composeExitReport(failure.end);
  sender_.setProcess({state_.command.attempt, ProcessReport::State::Ended, failure.end.exitCode, exitReport_});
}

void Supervisor::perform(const keeper::action::TellStopped& stopped) {
  if (script_ != nullptr) composeExitReport(stopped.end);
  ProcessReport process = sender_.process()->attempt == stopped.throughAttempt ? *sender_.process() : ProcessReport{};
  process.attempt = stopped.throughAttempt;
  process.state = ProcessReport::State::Stopped;
  sender_.setProcess(std::move(process));
}

void Supervisor::perform(const keeper::action::TellLeaving& leaving) {
  const PodObject& pod = *around_.container.pod;
  composeExitReport(leaving.end);
  around_.universe.tell("the supervisor of {} leaves {}", pod.name, leaving.why);
  const bool gaveUp =
      !leaving.why.empty() && !around_.container.toldToStop && state_.orders.last != Directive::Order::Exit;
  if (gaveUp) around_.referee.podHarmed(pod);
  around_.referee.supervisorLeaves(pod, state_.command.attempt);
  later(around_.universe, around_.container, 0s, sender_.owesCheckpoint() ? 2s : 100ms, [this] {
    observerHasFinished_ = true;
    tick();
  });
}

}  // namespace trainingjob::simulation
