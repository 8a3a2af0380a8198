#include "supervisor/keeper/keeper.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "supervisor/keeper/attempt.h"
#include "supervisor/keeper/container.h"
#include "supervisor/keeper/family_stop.h"
#include "supervisor/keeper/lease.h"
#include "supervisor/keeper/save_request.h"

namespace trainingjob {
namespace {

// A pod that has never heard from the controller probably cannot reach it.
constexpr Duration kLongestNeverDirected = 5s;
// For a new pod that stands by, which a controller may be slow to know among thousands.
constexpr Duration kLongestFirstContact = 30s;
constexpr Duration kSaveAnswerInterval = 5ms;
// How often to look at processes that are ending. Only the end of a child of our own wakes us.
constexpr Duration kLookInterval = 25ms;
// After SIGTERM, for a command that has lost a peer and writes no save.
constexpr Duration kGraceWhenBlocked = 8s;
// For the controller to say that a planned save is coming, after the kubelet's SIGTERM.
constexpr Duration kLongestWaitForPlan = 3s;
constexpr const char* kToldToTerminate = "it was told to terminate";

class Keeper {
 public:
  Keeper(SupervisorOptions options, const Inheritance& inheritance, Descriptor signals)
      : options_(std::move(options)), inheritance_(inheritance), signals_(std::move(signals)) {}

  int run() {
    begin();
    while (stage_ != Stage::Leaving || !mayExit()) {
      awaitEvent();
      // In this order, a signal is known before the exit that it caused, and a failure before a Stop that followed it.
      takeSignals();
      reap();
      endIfFenced();
      endIfBlocked();
      advanceSaveRequest();
      advance();
      for (const Directive& directive : attempt_->observer().takeDirectives()) obey(directive);
    }
    attempt_->writeTerminationLog();
    return exitCode_;
  }

 private:
  enum class Stage {
    Running,      // the command runs, or waits for its peers' names
    Terminating,  // SIGTERM is passed on, and the supervisor exits once every process has ended
    Failed,       // the command failed by itself; what it started may still run
    Stopping,     // a directive is ending every process
    Stopped,      // nothing of the attempt is left
    Leaving,      // the observer delivers its last report
  };

  bool isIdle() const { return stage_ == Stage::Failed || stage_ == Stage::Stopped; }

  void begin() {
    const auto& residence = options_.residence;
    if (residence && residence->checkpointDir.starts_with('/') && !residence->seat.jobUid.empty())
      lease_.emplace(Fence(residence->checkpointDir, residence->seat.jobUid));
    if (!residence || !residence->standsBy)
      return start(residence ? residence->firstAttempt : 0, planFirstCommand(options_));
    stoppedThrough_ = residence->firstAttempt - 1;
    attempt_.emplace(options_, stoppedThrough_, std::nullopt, inheritance_, observers_);
    enter(Stage::Stopped);
  }

  void start(int number, const CommandPlan& plan) {
    attempt_.emplace(options_, number, plan, inheritance_, observers_);
    stop_.reset();
    signalledAt_.reset();
    lastQuestion_.reset();
    saveRequest_.reset();
    peerLost_ = false;
    enter(Stage::Running);
  }

  void askAboutSave(bool forKubelet) {
    if (!options_.residence || options_.residence->saveGrace == 0s || saveQuestion_) return;
    // A kubelet's SIGKILL comes on time, and the script must have its SIGTERM before.
    const Duration most = forKubelet ? attempt_->grace().longest() * 4 / 5 : Duration::max();
    saveQuestion_ = attempt_->askAboutSave(std::min<Duration>(options_.residence->saveGrace + 1s, most));
  }

  bool waitsForSave() {
    if (saveQuestion_ && saveQuestion_->mayStop()) saveQuestion_.reset();
    return saveQuestion_.has_value();
  }

  bool trainsUndisturbed() const {
    return !attempt_->outcome() && (stage_ == Stage::Running || (stage_ == Stage::Terminating && !signalledAt_));
  }

  void followPlannedSave(const Directive& directive) {
    using enum Directive::Order;
    if (options_.saveSignal() == 0 || directive.attempt != attempt_->number()) return;
    if (directive.order != Prepare && directive.order != Save) return;
    const bool isNew = !saveRequest_;
    if (isNew) saveRequest_.emplace(options_.saveSignal());
    // It asks twice, since a save may have begun while the other pods were getting ready.
    const bool isScheduled = directive.order == Save && saveRequest_->schedule(directive.delay);
    if ((isNew || isScheduled) && trainsUndisturbed()) askAboutSave(terminatedByKubelet_);
  }

  void advanceSaveRequest() {
    if (!saveRequest_) return;
    if (!saveRequest_->isSent() && !trainsUndisturbed()) saveRequest_->forgo();
    if (!saveRequest_->isSent() && !waitsForSave() && saveRequest_->isDue()) {
      attempt_->markStoppedByDirective();
      saveRequest_->send(attempt_->family());
    }
    saveRequest_->noteEnds();
    attempt_->announceSaveStep(saveRequest_->step());
  }

  // A pod that leaves stays in its group through a planned save, so the kubelet's SIGTERM must not come first.
  bool staysForPlannedSave() const {
    using enum Directive::Order;
    const bool groupGoesOn = lastOrder_ == Run || lastOrder_ == Prepare || lastOrder_ == Save;
    if (!terminatedByKubelet_ || options_.saveSignal() == 0 || !groupGoesOn || !trainsUndisturbed()) return false;
    const Grace grace = attempt_->grace();
    if (saveRequest_) return since(enteredAt_) < grace.now() * 4 / 5;
    return !options_.residence->restartsAlone && since(*directedAt_) < kLongestDirectiveWait + kHeartbeatInterval &&
           since(enteredAt_) < std::min(kLongestWaitForPlan, grace.usual() / 5);
  }

  // No process gets a second SIGTERM. Those that have had theirs are waited for, and the rest get it afterwards.
  bool waitsForHandlers() {
    if (!saveRequest_) return false;
    if (saveRequest_->gaveAllSigterm()) owesSigterm_ = false;
    if (!saveRequest_->awaitsHandlers()) return false;
    if (kubeletKeepsTheTime() || !saveRequest_->graceRanOut(attempt_->grace())) return true;
    killFamily();
    return false;
  }

  bool kubeletKeepsTheTime() const {
    return terminatedByKubelet_ && !(options_.residence && attempt_->grace().stretches());
  }

  void killFamily() {
    attempt_->noteGraceRanOut();
    attempt_->family().killAll();
  }

  void enter(Stage stage) {
    stage_ = stage;
    enteredAt_ = steadyNow();
  }

  void awaitEvent() {
    Duration timeout = attempt_->observer().tend();
    if (stage_ == Stage::Terminating || stage_ == Stage::Stopping) timeout = std::min(timeout, kLookInterval);
    if (lease_ && stage_ != Stage::Stopped) timeout = std::min(timeout, lease_->enforce(attempt_->family()));
    if (saveRequest_ && !isIdle()) timeout = std::min(timeout, saveRequest_->timeToNextLook());
    if (saveQuestion_) timeout = std::min(timeout, kSaveAnswerInterval);
    std::array<pollfd, 2> sources{
        {{signals_.get(), POLLIN, 0}, {attempt_->observer().directiveDescriptor(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), static_cast<int>(timeout.count()));
  }

  void takeSignals() {
    for (signalfd_siginfo received{}; read(signals_.get(), &received, sizeof(received)) > 0;) {
      const int signal = static_cast<int>(received.ssi_signo);
      // A sender outside the container has no id in it. That is the kubelet.
      if (signal != SIGCHLD && signal != SIGPIPE) onSignal(signal, received.ssi_pid == 0);
    }
  }

  void onSignal(int signal, bool fromKubelet) {
    if (stage_ == Stage::Running || stage_ == Stage::Terminating) {
      attempt_->noteSignal(signal, fromKubelet);
      if (signal != SIGTERM) return attempt_->family().forward(signal);
      if (stage_ == Stage::Running) askAboutSave(fromKubelet);
      owesSigterm_ = true;
      terminatedByKubelet_ |= fromKubelet;
      return enter(Stage::Terminating);
    }
    // An image's STOPSIGNAL can make the kubelet send one of the other two.
    if (signal != SIGTERM && !(fromKubelet && (signal == SIGINT || signal == SIGQUIT))) return;
    if (stage_ == Stage::Stopping) whyLeaving_ = kToldToTerminate;
    if (isIdle()) giveUp(std::string("it was sent SIG") + sigabbrev_np(signal));
  }

  void reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      observers_.erase(pid);
      attempt_->noteReaped(pid, status);
    }
  }

  void killAndLeave(std::string why) {
    attempt_->markStoppedByDirective();
    attempt_->noteGraceRanOut();
    saveQuestion_.reset();
    stop_ = FamilyStop::limit(attempt_->family(), Grace());
    whyLeaving_ = std::move(why);
    enter(Stage::Stopping);
  }

  void endIfFenced() {
    if (!lease_) return;
    lease_->noteAccepted(attempt_->acceptedAt());
    const bool mayRun = stage_ != Stage::Stopped && stage_ != Stage::Leaving;
    if (mayRun && lease_->fencedBy() > attempt_->number())
      killAndLeave("attempt " + std::to_string(lease_->fencedBy()) + " has taken over the checkpoint folder");
  }

  // A Python handler cannot run while its process waits in a collective, so the rest of the grace would be wasted.
  void endIfBlocked() {
    const bool stopping = stage_ == Stage::Terminating || stage_ == Stage::Stopping;
    if (!peerLost_ || !stopping || !signalledAt_ || since(*signalledAt_) < kGraceWhenBlocked) return;
    if (options_.residence->saveGrace == 0s) return;
    // Unlike the question before SIGTERM, this one must not hold up the end of the grace.
    if (!lastQuestion_) lastQuestion_ = attempt_->askAboutSave(Duration::max());
    const bool saves = lastQuestion_->isSaving();
    if (!saves && !lastQuestion_->mayStop()) return;
    peerLost_ = false;
    if (!saves) killFamily();
  }

  void advance() {
    switch (stage_) {
      case Stage::Running: return whileRunning();
      case Stage::Terminating: return whileTerminating();
      case Stage::Stopping: return whileStopping();
      case Stage::Failed:
      case Stage::Stopped: return whileIdle();
      case Stage::Leaving: return;
    }
  }

  void whileRunning() {
    const auto& outcome = attempt_->outcome();
    if (!outcome) return;
    // A shell or a parent rank can end while the others still save.
    if (saveRequest_ && outcome->stoppedByDirective && !attempt_->family().isGone())
      return attempt_->family().stopLoneHelpers();
    const bool succeeded = outcome->exitCode == 0 && !outcome->toldToStop;
    if (succeeded || !options_.stays) return leave(outcome->exitCode);
    attempt_->announceFailure();
    enter(Stage::Failed);
  }

  // A shell dies of SIGTERM at once, while the script under it may want its grace period to save.
  void whileTerminating() {
    if (staysForPlannedSave() || waitsForSave() || waitsForHandlers()) return;
    if (std::exchange(owesSigterm_, false)) attempt_->family().forward(SIGTERM);
    if (!signalledAt_) signalledAt_ = steadyNow();
    attempt_->family().killIdleLaunchers();
    if (!attempt_->family().isGone()) {
      if (terminatedByKubelet_ && !kubeletKeepsTheTime() && since(*signalledAt_) >= attempt_->grace().now())
        killFamily();
      return attempt_->family().stopLoneHelpers();
    }
    // A spare can then start without waiting for the kubelet's word.
    if (options_.stays && terminatedByKubelet_) attempt_->announceStopped(attempt_->number());
    leave(attempt_->outcome()->exitCode);
  }

  void whileStopping() {
    if (!stop_ && (waitsForSave() || waitsForHandlers())) return;
    if (!stop_) {
      const auto makeStop = std::exchange(owesSigterm_, false) ? FamilyStop::begin : FamilyStop::limit;
      stop_ = makeStop(attempt_->family(), attempt_->grace());
      signalledAt_ = steadyNow();
    }
    const FamilyStop::Progress progress = stop_->advance();
    if (progress != FamilyStop::Progress::Done && stop_->graceRanOut()) attempt_->noteGraceRanOut();
    if (progress == FamilyStop::Progress::UnderWay) return;
    if (progress == FamilyStop::Progress::Unkillable) {
      attempt_->abandonCommand();
      return giveUp("a process has outlived SIGKILL by " + formatDuration(kLongestKill));
    }
    if (!whyLeaving_.empty()) return giveUp(whyLeaving_);
    if (options_.residence->clearsSharedMemory && !clearSharedMemory()) return giveUp("/dev/shm cannot be emptied");
    if (nextRun_) return startNextRun();
    attempt_->announceStopped(stoppedThrough_);
    enter(Stage::Stopped);
  }

  void whileIdle() {
    // A look can still reach the controller in the termination message.
    if (attempt_->scanAdvances()) return;
    const Duration firstContact = attempt_->hasCommand() ? kLongestNeverDirected : kLongestFirstContact;
    const Duration limit = directedAt_ ? kLongestUndirected : firstContact;
    if (since(std::max(enteredAt_, directedAt_.value_or(enteredAt_))) >= limit)
      giveUp("no command runs, and the controller has not answered for " + formatDuration(limit));
  }

  void obey(const Directive& directive) {
    directedAt_ = steadyNow();
    lastOrder_ = directive.order;
    followPlannedSave(directive);
    peerLost_ |= directive.peerLost && directive.attempt == attempt_->number() && !lastQuestion_;
    if (!options_.stays && attempt_->hasCommand()) return;
    switch (directive.order) {
      case Directive::Order::Hold:
      case Directive::Order::Prepare:
      case Directive::Order::Save:
      case Directive::Order::Look: break;
      case Directive::Order::Stop: obeyStop(directive.attempt); break;
      case Directive::Order::Run:
        if (directive.run) obeyRun(*directive.run);
        break;
      case Directive::Order::Exit:
        if (isIdle()) giveUp("the controller has no more attempts for this pod");
        break;
    }
  }

  void obeyStop(int attempt) {
    if (attempt < attempt_->number() || attempt <= stoppedThrough_) return;
    stoppedThrough_ = attempt;
    if (nextRun_ && nextRun_->attempt <= attempt) nextRun_.reset();
    if (stage_ == Stage::Stopped) return attempt_->announceStopped(attempt);
    beginStop();
  }

  void obeyRun(const RunValues& run) {
    if (run.attempt <= std::max({attempt_->number(), stoppedThrough_, nextRun_ ? nextRun_->attempt : 0})) return;
    if (!isPlausible(*options_.residence, run)) {
      if (isIdle()) giveUp("attempt " + std::to_string(run.attempt) + " names a checkpoint that is not this job's");
      return;
    }
    nextRun_ = run;
    if (stage_ == Stage::Stopped) return startNextRun();
    // The Stop was lost or overtaken.
    beginStop();
  }

  void beginStop() {
    // The kubelet's own SIGTERM has begun a stop already.
    if (stage_ == Stage::Stopping || stage_ == Stage::Leaving || terminatedByKubelet_) return;
    if (stage_ == Stage::Terminating) whyLeaving_ = kToldToTerminate;
    attempt_->markStoppedByDirective();
    if (stage_ != Stage::Terminating) {
      owesSigterm_ = true;
      if (!attempt_->family().isGone()) askAboutSave(/*forKubelet=*/false);
    }
    enter(Stage::Stopping);
    whileStopping();
  }

  void startNextRun() {
    const RunValues run = *std::exchange(nextRun_, std::nullopt);
    takeSeat(options_, run);
    CommandPlan plan = planDirectedCommand(options_, run);
    plan.announcement.insert(0, attempt_->finishOutput());
    attempt_.reset();
    writeSmallFile(options_.terminationLog, "");
    start(run.attempt, plan);
  }

  // Exits so that the pod is replaced. That must never look like success.
  void giveUp(const std::string& why) {
    writeAll(STDERR_FILENO, attempt_->finishOutput() + "trainingjob-supervisor: exiting, because " + why + "\n");
    const Outcome& outcome = *attempt_->outcome();
    const bool failedByItself = outcome.exitCode != 0 && !outcome.stoppedByDirective;
    leave(failedByItself ? outcome.exitCode : exitCodeOfSignal(SIGTERM));
  }

  void leave(int exitCode) {
    exitCode_ = exitCode;
    attempt_->announceExit();
    enter(Stage::Leaving);
  }

  // There is time for one observer to hang, and for the next to do its work.
  bool mayExit() {
    return attempt_->observer().hasFinished() || since(enteredAt_) > kLongestWithoutPulse + kLongestFarewell;
  }

  SupervisorOptions options_;
  Inheritance inheritance_;
  Descriptor signals_;
  std::set<pid_t> observers_;  // those of earlier attempts too, until they are reaped
  std::optional<Attempt> attempt_;
  Stage stage_ = Stage::Running;
  SteadyTime enteredAt_;
  bool terminatedByKubelet_ = false;
  bool owesSigterm_ = false;
  std::optional<SaveQuestion> saveQuestion_;  // until the SIGTERM need wait no longer
  int exitCode_ = 0;

  // For a supervisor that gets directives.
  std::optional<SteadyTime> directedAt_;
  int stoppedThrough_ = SharedState::kNotStopped;  // the latest attempt that a Stop has named
  std::optional<FamilyStop> stop_;
  std::optional<RunValues> nextRun_;  // starts when the stop is done
  std::string whyLeaving_;            // set if it is to exit when the stop is done
  std::optional<Lease> lease_;
  bool peerLost_ = false;
  std::optional<SteadyTime> signalledAt_;
  std::optional<SaveQuestion> lastQuestion_;
  Directive::Order lastOrder_ = Directive::Order::Hold;
  std::optional<SaveRequest> saveRequest_;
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
