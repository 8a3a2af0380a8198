#pragma once

#include "protocol/pod_settings.h"
#include "supervisor/machine/messages.h"

// The keeper's decisions, as a pure state machine. keeper/keeper.cpp runs it on real processes, and the simulation on
// simulated ones.
//
//   Running --the command fails--> Failed
//      |                             |
//      +----a Stop, or SIGTERM-------+--> Holding --> Ending --> Killing
//      ^                                                 |          |
//      +--a Run-- Standby <-------- Cleaning <-----------+----------+
//
// A command that succeeds, a SIGTERM and a silent controller each lead to Leaving.
namespace trainingjob::keeper {

// A time by a steady clock.
using Instant = Duration;

// Processes that are ending are looked at this often, since only the end of a child of our own wakes the keeper.
inline constexpr Duration kPollInterval = 25ms;
// An observer that shows no pulse for this long is replaced.
inline constexpr Duration kLongestWithoutPulse = kHeartbeatInterval;
// The longest that the observer takes once the supervisor is leaving, which is when a checkpoint is unreported.
inline constexpr Duration kLongestFarewell = kHeartbeatInterval + 1s;

// Why the processes are being ended, and what follows.
struct Goal {
  bool byDirective = false;  // or else by SIGTERM, after which the supervisor exits as its command did
  std::string whyLeaving;    // set if the supervisor exits after a directed stop
};

// The command runs, or waits for its peers' names.
struct Running {};
// A stop is due, and its SIGTERM waits for a save.
struct Holding {
  Instant since;
  Goal goal;
  bool mustAsk = true;     // whether a save is being written
  bool hasStayed = false;  // for a planned save
};
// The processes have had their SIGTERM.
struct Ending {
  Instant since;
  Goal goal;
  bool commandHadEnded = false;
  bool hasAskedAgain = false;
  Instant killLeftoversAt = Instant::max();
  std::optional<Instant> launchersIdleSince;
};
struct Killing {
  Instant since;
  Goal goal;
  bool mayTearASave = false;
};
struct Cleaning {};
// The command has failed by itself. What it started may still run.
struct Failed {
  Instant since;
};
// Nothing of any attempt is left.
struct Standby {
  Instant since;
};
// The observer delivers its last report.
struct Leaving {
  Instant since;
  int exitCode = 0;
};
using Stage = std::variant<Running, Holding, Ending, Killing, Cleaning, Failed, Standby, Leaving>;

// A question to the observer: is a save being written, which SIGTERM would tear?
struct Question {
  Instant askedAt;
  Duration longestWait;
};

// The pod's part in the save before a planned stop. It sends the signal once, at the moment that all pods were given.
struct PlannedSave {
  SaveStep step = SaveStep::Preparing;
  std::optional<Instant> moment;
  std::optional<Instant> awaitedSince;  // a stop has waited for the handlers
};

// What is known of the latest command. Each attempt begins with a new one.
struct CommandState {
  int attempt = 0;
  bool exists = true;  // a pod that stands by for its first attempt begins as if it had stopped the one before
  std::optional<End> end;
  bool stoppedByDirective = false;
  bool terminatedByKubelet = false;
  int lastStopSignal = 0;
  std::optional<Instant> hungUpAt;
  std::optional<Instant> helpersAloneSince;
  bool peerLost = false;
  int questions = 0;
  std::optional<Question> question;
  std::optional<PlannedSave> save;
};

// What the controller has said.
struct Orders {
  std::optional<Instant> heardAt;
  Directive::Order last = Directive::Order::Hold;
  int stoppedThrough = -1;           // the latest attempt that a Stop has named
  std::optional<RunValues> nextRun;  // starts when the stop is done
};

struct State {
  // Empty for a supervisor that takes no directives, and exits with its command.
  std::optional<PodSettings> pod;
  Stage stage;
  CommandState command;
  Orders orders;
};

// The caller starts the first command itself, unless the pod stands by.
State initialState(std::optional<PodSettings> pod, Instant now);

// Moves the state on, and returns what to do, in order.
std::vector<Action> step(State& state, const Event& event, Instant now);

// Whether nothing has told the command to stop, so that an exit 0 would be its own word.
bool runsUndisturbed(const State& state);

// Whether the next Tick must say what is left of the processes, which is dear to find out.
bool needsProcesses(const State& state);
// Returns how soon a Tick is due if nothing else happens.
Duration timeToNextTick(const State& state, Instant now);

}  // namespace trainingjob::keeper
