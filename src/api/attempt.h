#pragma once

#include <variant>

#include "api/checkpoint.h"
#include "api/gang.h"
#include "api/index_set.h"
#include "api/roster.h"

// The controller's record of the current attempt: one run of the job's commands, and the pods that it runs in.
namespace trainingjob {

template <class Value>
using ByName = std::map<std::string, Value>;

enum class StopReason {
  Failure,          // the last of Status::failures
  Suspended,        // by the user
  SpecChanged,      // its pods were made from another spec
  ExitInDoubt,      // the chief exited 0, but perhaps only because a peer had vanished
  NodesGivenBack,   // it held some nodes while the rest of its pods could not start
  Requeued,         // Kueue must admit the whole group anew
  NodeForgiven,     // a pod that has no node still keeps off one that the job no longer avoids
  NodeAvoided,      // a pod was placed on a node that had just failed another job
  CheckpointFound,  // a scan chose another save, and bare pods cannot be told of it
  Resized,          // to Sizing::next
};
template <>
inline constexpr auto kNames<StopReason> =
    std::array{"Failure",  "Suspended",    "SpecChanged", "ExitInDoubt",     "NodesGivenBack",
               "Requeued", "NodeForgiven", "NodeAvoided", "CheckpointFound", "Resized"};

// A Stop says why an attempt ends, and what the next one takes over. It lasts until that one starts.
struct Stop {
  FIELD(StopReason, reason) = StopReason::Failure;
  FIELD(std::string, message);
  FIELD(Time, time);
  FIELD(Roster, podsStay);             // only ever shrinks
  FIELD(bool, groupStays) = false;     // the PodGroup, and with it the job's place in a queue
  FIELD(bool, peerLost) = false;       // with its node or in a deadlock, so the ranks may be blocked in a collective
  FIELD(bool, wasUndirected) = false;  // a pod gave up waiting for its first directive, so the next ones do not wait
  FIELD(std::optional<Time>, nextStartTime);
  bool operator==(const Stop&) const = default;
};

//              +------------------- a failure -------------------+
//              |                                                 v
// Waiting -> Provisioning -> Running -> Saving (a planned stop) -> Stopping -> Waiting
//                               +-> Completing
namespace stage {

// No command runs: the job is new, suspended or backing off.
struct Waiting {
  static constexpr const char* kName = "Waiting";
  FIELD(std::optional<Stop>, stop);  // of the last attempt
  bool operator==(const Waiting&) const = default;
};

// Pods are being created, placed or started. Those kept from the last attempt stand by.
struct Provisioning {
  static constexpr const char* kName = "Provisioning";
  bool operator==(const Provisioning&) const = default;
};

// Every pod that training needs has started.
struct Running {
  static constexpr const char* kName = "Running";
  bool operator==(const Running&) const = default;
};

// A stop has found the group whole. All ranks are asked to save, and no pod is deleted meanwhile.
struct Saving {
  static constexpr const char* kName = "Saving";
  FIELD(Stop, stop);
  FIELD(std::optional<Time>, signalTime);  // empty while a save that was already under way is finishing
  bool operator==(const Saving&) const = default;
};

// The chief has finished, and the others have their grace.
struct Completing {
  static constexpr const char* kName = "Completing";
  FIELD(Time, chiefFinishTime);
  bool operator==(const Completing&) const = default;
};

// The commands are being ended, and the pods that do not stay are being deleted.
struct Stopping {
  static constexpr const char* kName = "Stopping";
  FIELD(Stop, stop);
  bool operator==(const Stopping&) const = default;
};

}  // namespace stage

using Stage = std::variant<stage::Waiting, stage::Provisioning, stage::Running, stage::Saving, stage::Completing,
                           stage::Stopping>;

// The last failure that may have been a bug, to which the next one is compared.
struct LastError {
  FIELD(std::string, fingerprint);
  FIELD(std::string, node);
  FIELD(std::string, whileLoading);  // the checkpoint, if the error came before the first step
  FIELD(bool, nodeChanged) = false;  // another node has been tried for this error
  bool operator==(const LastError&) const = default;
};

// The restarts of a job, or of one replica, since its last progress.
struct RestartStreak {
  FIELD(int, withoutProgress) = 0;  // the restarts that count against the limit
  FIELD(int, backoffLevel) = 0;
  FIELD(int, passing) = 0;  // the restarts that are borne with patience instead
  FIELD(std::optional<Time>, passingSince);
  FIELD(std::optional<LastError>, lastError);
  bool operator==(const RestartStreak&) const = default;
};

// A replica whose pod was replaced within the attempt, under RestartReplica.
struct Replacement {
  FIELD(int, count) = 0;
  FIELD(int, preempted) = 0;
  FIELD(RestartStreak, streak);
  FIELD(Time, time);                     // of the last failure
  FIELD(std::optional<Time>, createAt);  // set until the new pod exists
  FIELD(std::string, address);           // of that pod, while DNS may still cache the old one
  FIELD(bool, abandoned) = false;        // the replica kept failing, and training can do without it
  bool operator==(const Replacement&) const = default;
};

// What holds the attempt's machines.
struct AttemptPods {
  FIELD(std::string, specFingerprint);
  FIELD(bool, specAccepted) = false;  // all the pods of that spec have been created, in this attempt or an earlier one
  FIELD(ByRole<bool>, takenOver);     // the roles whose entrypoints have been heard to run under the supervisor
  FIELD(bool, allCreated) = false;    // so a pod that is missing has vanished; false again once the attempt stops
  FIELD(Roster, kept);                // the pods that it took over from the last attempt
  FIELD(ByName<Replacement>, replacements);
  FIELD(std::optional<Gang>, podGroup);  // set until the PodGroup is known to be deleted
  FIELD(std::string, kueueQueue);
  FIELD(std::optional<int>, groupSince);   // the earlier attempt whose PodGroup and Kueue group it has taken over
  FIELD(std::optional<Time>, placedTime);  // set until the attempt is counted in Records::goodput
  FIELD(int, gpus) = 0;                    // of all its replicas
  bool operator==(const AttemptPods&) const = default;
};

// Where the attempt stands with the chief's scan of the checkpoint directory.
enum class ScanState {
  NotAwaited,  // the commands start from what the status remembers
  Awaited,     // no command starts, since the checkpoint is still open
  Taken,
  ChangedCheckpoint,  // from the one that the pods were made with
};
template <>
inline constexpr auto kNames<ScanState> = std::array{"NotAwaited", "Awaited", "Taken", "ChangedCheckpoint"};

// How an attempt has shown its steps.
struct StepTrail {
  FIELD(Step, first);
  FIELD(Step, stride);  // between the last two

  void note(Step before, std::int64_t step) {
    if (!first && step > 0) first = step;
    if (before && step > *before) stride = step - *before;
  }

  bool operator==(const StepTrail&) const = default;
};

// What the attempt's commands have done.
struct Run {
  FIELD(std::string, resumeFrom);
  FIELD(Step, resumeStep);                            // set if that is a checkpoint of the job's own
  FIELD(std::optional<Checkpoint>, givenCheckpoint);  // that one, to go back to after a divergence
  FIELD(ScanState, scanState) = ScanState::NotAwaited;
  FIELD(Step, highestStepBefore);
  FIELD(std::optional<Time>, runningTime);
  FIELD(std::optional<Time>, firstStepTime);
  FIELD(std::optional<Time>, stopTime);  // when the stop was decided
  FIELD(bool, moved) = false;            // some counter has advanced, if only that of a loading bar
  FIELD(bool, trained) = false;          // the script got past loading its checkpoint
  FIELD(StepTrail, trail);
  FIELD(ByRole<IndexSet>, succeeded);

  bool awaitsScan() const { return scanState == ScanState::Awaited; }
  bool operator==(const Run&) const = default;
};

struct Attempt {
  FIELD(Stage, stage);
  FIELD(AttemptPods, pods);
  FIELD(Run, run);

  template <class... Stages>
  bool isIn() const {
    return (std::holds_alternative<Stages>(stage) || ...);
  }
  bool active() const { return isIn<stage::Provisioning, stage::Running, stage::Completing>(); }
  // Null while the attempt is active, and before the first.
  const Stop* stop() const;
  Stop* stop();
  bool isStoppedFor(StopReason reason) const { return stop() != nullptr && stop()->reason == reason; }
  bool failed() const { return isStoppedFor(StopReason::Failure); }
  bool groupStays() const { return stop() != nullptr && stop()->groupStays; }

  // Null when the replica's pod has not been replaced within this attempt.
  const Replacement* replacementOf(Replica replica) const;
  int timesReplaced(Replica replica) const;
  bool abandoned(Replica replica) const;
  bool operator==(const Attempt&) const = default;
};

}  // namespace trainingjob
