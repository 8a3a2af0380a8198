#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "api/scan_result.h"
#include "launch/launch.h"

// What the controller and a supervisor tell each other. A change that the other side must know of needs a new
// kProtocol.
namespace trainingjob {

// The longest that the controller keeps a supervisor waiting for a directive that has not changed.
inline constexpr Duration kLongestDirectiveWait = 5 * kHeartbeatInterval;
// A supervisor exits if a process is still there this long after SIGKILL.
inline constexpr Duration kLongestKill = 2 * kHeartbeatInterval;

// A supervisor that has reached neither the controller nor the checkpoint folder for this long holds its command still.
inline constexpr Duration kLease = 2 * kHeartbeatInterval;

// A round of the mirror, which the chief has begun. Every other pod that trains sends its part of it.
struct MirrorRound {
  FIELD(int, number) = 0;
  FIELD(std::string, save);  // empty for a round that no save has caused
  bool operator==(const MirrorRound&) const = default;
};

// What a pod is to do. Each can be repeated, lost or overtaken without harm.
struct Directive {
  enum class Order {
    Hold,     // change nothing
    Run,      // start the command for this attempt, unless this or a later one has been started or stopped
    Stop,     // end all that is left of this attempt and earlier ones, and stay
    Exit,     // no later attempt will run here: exit as soon as no command runs, and else say whether it saves
    Scan,     // report what is in the checkpoint directory, for this attempt to start from
    Prepare,  // a Save is coming: say when no save is under way, and hold a kubelet's SIGTERM back
    Save,     // send the save signal, once
  };

  Order order = Order::Hold;
  int attempt = 0;
  // With Run, unless the supervisor is known to have that attempt already.
  std::optional<RunValues> run;
  std::optional<SaveMemory> memory;  // with Scan or a fence
  bool fence = false;       // with Scan or Run: shut the pods of earlier attempts out of the folder, and then look
  bool peerLost = false;    // with Stop or Exit: the command may be blocked in a collective, and deaf to SIGTERM
  Duration delay{};         // with Save: until the moment that is the same for all pods, whatever their clocks
  std::string saveRequest;  // with Run: each time that it changes, the user wants a save
  MirrorRound round;
  ByName<std::string> newAddresses;  // of replicas that have restarted alone, by their host names
  // These two are for the chief.
  ByRole<IndexSet> succeeded;  // the replicas that will send no more parts
  bool jobEnds = false;        // no attempt follows this one
  bool operator==(const Directive&) const = default;
};
template <>
inline constexpr auto kNames<Directive::Order> = std::array{"Hold", "Run", "Stop", "Exit", "Scan", "Prepare", "Save"};

nlohmann::json directiveToJson(const Directive& directive);
// Empty when it is none.
std::optional<Directive> directiveFromJson(const nlohmann::json& json);

// Where a supervisor's command stands.
struct ProcessReport {
  enum class State {
    Running,  // also while it is being started or stopped
    Ended,    // it failed by itself; what it started may still be there
    Stopped,  // after a Stop: nothing of the attempt is left, and its last checkpoint is in this report or was taken
  };

  int attempt = 0;  // all else in the report is of this attempt too
  State state = State::Running;
  // Only of a command that failed by itself in that attempt, in every report from then on.
  std::optional<int> exitCode;
  std::string terminationMessage;
  std::optional<Time> sentAt;  // by the node's clock, since a report can be seconds on its way
  bool operator==(const ProcessReport&) const = default;
};
template <>
inline constexpr auto kNames<ProcessReport::State> = std::array{"Running", "Ended", "Stopped"};

nlohmann::json processToJson(const ProcessReport& process);
// Empty when it is none.
std::optional<ProcessReport> processFromJson(const nlohmann::json& json);

}  // namespace trainingjob
