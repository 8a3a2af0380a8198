#pragma once

#include <variant>

#include "protocol/report.h"

// What the keeper's state machine hears from the system, and what it has the system do.
namespace trainingjob::keeper {

// As a shell reports it.
constexpr int exitCodeOfSignal(int signal) { return 128 + signal; }

// How a command ended.
struct End {
  int exitCode = 0;
  bool toldToStop = false;          // so an exit 0 is no success
  int interruptedBy = 0;            // the signal, unless it was the kubelet's SIGTERM
  bool stoppedByDirective = false;  // so the exit code says nothing
};

// What is left of the processes that a command has started. Each value includes the ones before.
enum class Remains { Nothing, DataLoaderWorkers, Helpers, Others };

namespace event {

struct Signal {
  int number = 0;
  bool fromKubelet = false;
};

struct CommandEnded {
  int exitCode = 0;
};

struct Directed {
  Directive directive;
  bool isPlausible = true;  // the controller could have sent the values of its run to this pod
};

// That attempt has left its mark in the checkpoint folder.
struct Fenced {
  int attempt = 0;
};

// The answer to action::CleanUp.
struct CleanedUp {
  bool succeeded = true;
};

// Time has passed, and this is what can be seen. A Tick must follow every other event and every change of stage.
struct Tick {
  // These two are filled in only while needsProcesses().
  Remains remains = Remains::Others;
  bool hasIdleLauncher = false;  // a torchrun whose ranks have ended waits for its peers, deaf to SIGTERM

  // These two are of the processes that action::SendSaveSignal has reached.
  bool handlersRun = false;
  bool handlersAreShells = false;

  int answeredQuestion = 0;  // the last action::AskAboutSave to which the answer is that the stop need not wait
  bool isSaving = false;
  bool groupIsSaving = false;
  bool scanAdvances = false;
  bool observerHasFinished = false;
  bool mirrorHoldsPod = false;
  bool workIsLost = false;  // the mirror has given up
};

}  // namespace event

using Event =
    std::variant<event::Signal, event::CommandEnded, event::Directed, event::Fenced, event::CleanedUp, event::Tick>;

namespace action {

struct Start {
  RunValues run;
};
// Sends the signal to the command and all that it has started, but for the script's helpers.
struct Forward {
  int signal = 0;
};
// Sends the save signal to the processes that handle it.
struct SendSaveSignal {};
struct TerminateHelpers {};
struct KillIdleLaunchers {};
struct KillAll {
  bool mayTearASave = false;
};
// Removes what the attempt has left in the container.
struct CleanUp {};

// The following are for the observer, which passes them on to the controller.
struct AskAboutSave {
  int question = 0;
};
struct TellSaveStep {
  SaveStep step;
};
struct TellFailure {
  End end;
};
struct TellStopped {
  End end;
  int throughAttempt = 0;
};
struct TellLeaving {
  End end;
  std::string why;  // for the log, unless the supervisor merely ends with its command or as it was directed to
};

struct Exit {
  int code = 0;
};

}  // namespace action

using Action =
    std::variant<action::Start, action::Forward, action::SendSaveSignal, action::TerminateHelpers,
                 action::KillIdleLaunchers, action::KillAll, action::CleanUp, action::AskAboutSave,
                 action::TellSaveStep, action::TellFailure, action::TellStopped, action::TellLeaving, action::Exit>;

}  // namespace trainingjob::keeper
