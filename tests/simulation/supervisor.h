#pragma once

#include "directive_poll.h"
#include "entrypoint.h"
#include "report_sender.h"
#include "supervisor/machine/machine.h"

namespace trainingjob::simulation {

// The real keeper's state machine, in a shell of simulated processes. ReportSender stands in for its observer.
class Supervisor final : public Entrypoint {
 public:
  explicit Supervisor(const Surroundings& around);

  void terminate() override;

 private:
  void feed(const keeper::Event& event);
  void tick();
  void hear(const Directive& directive);
  void start(const RunValues& run);
  void refuseToStart();
  void signalScript();
  void composeExitReport(const keeper::End& end);

  void perform(const keeper::action::Start& next) { start(next.run); }
  void perform(keeper::action::Forward /*action*/) { signalScript(); }
  void perform(keeper::action::SendSaveSignal /*action*/) { signalScript(); }
  void perform(keeper::action::TerminateHelpers /*action*/) {}
  void perform(keeper::action::KillIdleLaunchers /*action*/) {}
  void perform(keeper::action::KillAll /*action*/);
  void perform(keeper::action::CleanUp /*action*/) { feed(keeper::event::CleanedUp{}); }
  void perform(keeper::action::AskAboutSave ask) { question_ = ask.question; }
  void perform(keeper::action::TellSaveStep tell) { sender_.setSaveStep(tell.step); }
  void perform(const keeper::action::TellFailure& failure);
  void perform(const keeper::action::TellStopped& stopped);
  void perform(const keeper::action::TellLeaving& leaving);
  void perform(keeper::action::Exit exit) { around_.exit(exit.code, exitReport_); }

  bool scriptRuns() const { return script_ != nullptr && script_->running; }

  Surroundings around_;
  const PodSettings& settings_ = *around_.container.pod->settings;
  keeper::State state_ = keeper::initialState(settings_, around_.universe.loop.uptime());
  ReportSender sender_;
  DirectivePoll poll_;
  Script* script_ = nullptr;  // the latest
  Ending ending_;             // of that one, once it has ended
  Time endedAt_ = around_.universe.loop.now();
  std::string exitReport_;
  int question_ = 0;
  int answeredQuestion_ = 0;
  int timer_ = 0;
  bool observerHasFinished_ = false;
};

}  // namespace trainingjob::simulation
