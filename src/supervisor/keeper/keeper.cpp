#include "supervisor/keeper/keeper.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/paths.h"
#include "supervisor/keeper/command_run.h"
#include "supervisor/keeper/container.h"
#include "supervisor/keeper/lease.h"
#include "supervisor/keeper/warm_command.h"
#include "supervisor/machine/machine.h"
#include "supervisor/present_variables.h"
#include "supervisor/warm/compile_cache.h"

namespace trainingjob {
namespace {

namespace action = keeper::action;
namespace event = keeper::event;

keeper::Instant instantNow() { return std::chrono::floor<Duration>(steadyNow().time_since_epoch()); }

// The shell around the state machine: it turns what happens into events, and carries out the actions.
class Keeper {
 public:
  Keeper(SupervisorOptions options, const Inheritance& inheritance, Descriptor signals)
      : options_(std::move(options)), inheritance_(inheritance), signals_(std::move(signals)) {}

  int run() {
    const auto& pod = options_.settings;
    // A store needs no lease, since no attempt can write over another's objects there.
    if (pod && pod->checkpointDir.starts_with('/') && !isInBucket(pod->ownDisk.mirrorTo) &&
        !pod->identity.jobUid.empty())
      lease_.emplace(Fence(pod->checkpointDir, pod->identity.jobUid));
    warmProcess() = 0;
    latestPlan_ = planFirstCommand(options_);
    start(state_.command.exists ? std::optional(latestPlan_) : std::nullopt);
    while (!exitCode_) {
      awaitEvent();
      // In this order, a signal is known before the exit that it caused, and a failure before a Stop that followed it.
      takeSignals();
      reap();
      feed(event::Fenced{std::max(lease_ ? lease_->fencedBy() : 0, run_->shared().fencedBy.load())});
      tick();
      for (const Directive& directive : run_->observer().takeDirectives()) {
        feed(event::Directed{directive, !directive.run || isPlausible(*pod, *directive.run)});
        tick();
      }
    }
    warm_.reset();
    run_->writeTerminationLog();
    return *exitCode_;
  }

 private:
  void start(const std::optional<CommandPlan>& plan) {
    if (lease_) frozenEarlier_ = lease_->heldFor();
    auto warmParts = warm_ ? warm_->take() : std::nullopt;
    warm_.reset();
    showVariables(latestPlan_.environment.value_or(ownVariables()));
    run_.emplace(options_, state_.command, plan, warmParts ? std::move(*warmParts) : CommandParts(), inheritance_,
                 observers_);
  }

  // Once in each attempt. It waits for a step, since only then has the command shown how much memory it takes.
  Duration tendWarmCommand() {
    const auto* standby = std::get_if<keeper::Standby>(&state_.stage);
    const bool isDue = standby != nullptr ? instantNow() - standby->since >= kCheckInterval
                                          : std::holds_alternative<keeper::Running>(state_.stage) &&
                                                run_->shared().lastStepNotBefore.load() != Time();
    if (!warm_ && isDue && options_.settings && options_.settings->startsWarm) warm_.emplace(latestPlan_, inheritance_);
    if (std::holds_alternative<keeper::Leaving>(state_.stage)) warm_.reset();
    return warm_ ? warm_->tend() : kLongRun;
  }

  void awaitEvent() {
    Duration timeout =
        std::min({run_->observer().tend(), tendWarmCommand(), keeper::timeToNextTick(state_, instantNow())});
    if (lease_) lease_->noteAccepted(run_->shared().acceptedAt);
    if (lease_ && !std::holds_alternative<keeper::Standby>(state_.stage)) {
      timeout = std::min(timeout, lease_->enforce(run_->family()));
      run_->shared().frozen = lease_->heldFor() - frozenEarlier_;
    }
    std::array<pollfd, 2> sources{{{signals_.get(), POLLIN, 0}, {run_->observer().directiveDescriptor(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), static_cast<int>(timeout.count()));
  }

  void takeSignals() {
    for (signalfd_siginfo received{}; read(signals_.get(), &received, sizeof(received)) > 0;) {
      const int signal = static_cast<int>(received.ssi_signo);
      // A sender outside the container has no id in it. That is the kubelet.
      if (signal != SIGCHLD && signal != SIGPIPE) feed(event::Signal{signal, received.ssi_pid == 0});
    }
  }

  void reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      observers_.erase(pid);
      if (warm_) warm_->noteReaped(pid);
      if (!run_->noteReaped(pid, status)) continue;
      const int code = exitCodeOfStatus(status);
      feed(event::CommandEnded{code == 0 && keeper::runsUndisturbed(state_) ? run_->hiddenExitCode() : code});
    }
  }

  void tick() {
    const SharedState& shared = run_->shared();
    event::Tick seen{.answeredQuestion = shared.saveAnswers,
                     .isSaving = shared.isSaving,
                     .groupIsSaving = shared.groupIsSaving,
                     .scanAdvances = shared.scanAdvances,
                     .observerHasFinished = run_->observer().hasFinished(),
                     .mirrorHoldsPod = shared.mirrorHoldsPod,
                     .workIsLost = shared.workIsLost};
    if (keeper::needsProcesses(state_)) run_->family().senseProcesses(seen);
    run_->family().senseHandlers(seen);
    const std::size_t stage = state_.stage.index();
    feed(seen);
    if (state_.stage.index() != stage) tick();
  }

  void feed(const keeper::Event& event) {
    for (const keeper::Action& each : keeper::step(state_, event, instantNow()))
      std::visit([this](const auto& chosen) { perform(chosen); }, each);
  }

  void perform(const action::Start& next) {
    takeRank(options_, next.run);
    latestPlan_ = planDirectedCommand(options_, next.run);
    latestPlan_.announcement.insert(0, run_->finishOutput());
    run_.reset();
    writeSmallFile(options_.terminationLog, "");
    CompileCache(variable("HOME") + "/.cache", "torch_extensions", "").removeLocks();
    start(latestPlan_);
  }
  void perform(action::Forward forward) { run_->family().forward(forward.signal); }
  void perform(action::SendSaveSignal /*action*/) { run_->family().sendSaveSignal(options_.saveSignal()); }
  void perform(action::TerminateHelpers /*action*/) { run_->family().terminateHelpers(); }
  void perform(action::KillIdleLaunchers /*action*/) { run_->family().killIdleLaunchers(); }
  void perform(action::KillAll kill) {
    if (kill.mayTearASave) run_->shared().graceRanOut = true;
    run_->family().killAll();
  }
  void perform(action::CleanUp /*action*/) {
    feed(event::CleanedUp{!options_.settings->clearsSharedMemory || clearSharedMemory()});
  }
  void perform(action::AskAboutSave ask) {
    run_->shared().saveQuestions = ask.question;
    run_->observer().wake();
  }
  void perform(action::TellSaveStep tell) {
    const int step = static_cast<int>(tell.step);
    if (run_->shared().saveStep.exchange(step) != step) run_->observer().wake();
  }
  void perform(const action::TellFailure& failure) { run_->tell(failure); }
  void perform(const action::TellStopped& stopped) { run_->tell(stopped); }
  void perform(const action::TellLeaving& leaving) { run_->tell(leaving); }
  void perform(action::Exit exit) {
    if (run_->shared().workIsLost && state_.command.end->exitCode == 0 && !state_.command.end->toldToStop)
      writeAll(STDERR_FILENO,
               "trainingjob-supervisor: the command has finished, but its files did not reach the job's folder\n");
    exitCode_ = exit.code;
  }

  SupervisorOptions options_;
  Inheritance inheritance_;
  Descriptor signals_;
  keeper::State state_ = keeper::initialState(options_.settings, instantNow());
  std::set<pid_t> observers_;  // those of earlier attempts too, until they are reaped
  CommandPlan latestPlan_;
  std::optional<CommandRun> run_;
  std::optional<WarmCommand> warm_;
  std::optional<Lease> lease_;
  Duration frozenEarlier_{};  // in the attempts before this one
  std::optional<int> exitCode_;
};

}  // namespace

int supervise(const SupervisorOptions& options) {
  Inheritance inheritance{.hasTerminal = tcgetpgrp(STDIN_FILENO) == getpgrp()};
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &inheritance.signalMask);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Descriptor signals(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
  if (signals.get() < 0) cannotSupervise("signalfd");
  return Keeper(options, inheritance, std::move(signals)).run();
}

}  // namespace trainingjob
