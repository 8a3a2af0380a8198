#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/attempt_state.h"
#include "api/cause.h"
#include "api/quantity.h"
#include "api/replica.h"
#include "base/times.h"

// All that a new leader needs in order to carry on. The CRD's schema describes each field.
namespace trainingjob {

inline constexpr std::size_t kMaxFailuresKept = 10;
inline constexpr std::size_t kMaxAttemptsKept = 50;

enum class Phase { Pending, Running, Restarting, Suspended, Completing, Succeeded, Failed };
template <>
inline constexpr auto kNames<Phase> =
    std::array{"Pending", "Running", "Restarting", "Suspended", "Completing", "Succeeded", "Failed"};

struct Condition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  Time lastTransitionTime;
  bool operator==(const Condition&) const = default;
};

struct RoleCounts {
  int desired = 0;
  int running = 0;
  int succeeded = 0;
  int failed = 0;
  bool operator==(const RoleCounts&) const = default;
};

struct ProgressStatus {
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> totalSteps;
  std::optional<int> percent;
  std::optional<Seconds> remaining;
  std::map<std::string, std::string> metrics;
  std::optional<Time> lastProgressTime;
  std::optional<std::int64_t> highestStep;
  Seconds longestPause{};
  std::optional<Seconds> longestWait;  // in which no rank could be seen to work, and after which they went on
  bool operator==(const ProgressStatus&) const = default;
};

// Tells one writing of a save from another.
struct SaveStamp {
  Time modified;  // by the storage's clock
  std::int64_t bytes = 0;

  // The API server would refuse a status with a date that RFC 3339 cannot hold.
  bool isValid() const { return modified >= Time() && modified <= Time(Seconds(8'000'000'000)) && bytes >= 0; }
  bool operator==(const SaveStamp&) const = default;
};

struct Checkpoint {
  std::string path;
  std::optional<std::int64_t> step;
  int attempt = 0;  // 0 if it was there before the job
  Time time;
  std::optional<SaveStamp> stamp;  // once a supervisor has seen it
  bool operator==(const Checkpoint&) const = default;
};

// What is known of a checkpoint directory that can be looked at.
struct SaveState {
  std::string directory;
  std::optional<Time> existingUntil;  // a save that was written by then was there before the job
  bool writerFinished = false;        // since the last look, the chief has closed its files and ended in good order
  bool guessed = false;               // the checkpoint is a doubtful save, and the job has never had a whole one
  bool unused = false;                // no look has been taken, and no earlier attempt has run there
  bool chiefHeard = false;            // so an attempt can wait for its look
  std::vector<Checkpoint> reported;   // the last few that the script has named, oldest first
  bool operator==(const SaveState&) const = default;
};

// One of spec.recovery.rules, as it was when it matched.
struct MatchedRule {
  int index = 0;
  Action action = Action::Restart;
  bool operator==(const MatchedRule&) const = default;
};

struct Failure {
  int attempt = 0;
  Replica replica;
  std::string pod;
  std::string node;
  std::optional<int> exitCode;
  Cause cause = Cause::Unknown;
  std::string message;
  Time time;
  std::optional<MatchedRule> rule;
  bool crashed = false;   // the training command ran, and ended by itself
  std::string lastLines;  // of its output
  bool operator==(const Failure&) const = default;
};

// Kept over the job's whole life.
struct RecoveryState {
  std::map<Cause, int> restartsByCause;
  RestartStreak streak;
  int unprovenAdvances = 0;
  int placementTries = 0;
  std::optional<int> slowPeerExcuses;
  std::optional<int> plannedStops;    // the restarts before which the script was asked to save
  std::optional<bool> stallsCareful;  // a quick verdict on a stall has proved doubtful
  std::map<Role, Bytes> grownSharedMemory;
  std::map<std::string, Time> avoidedNodes;      // until when
  std::map<std::string, Time> suspectNodes;      // the same, for those that it uses only if there is no other
  std::optional<Checkpoint> furthestCheckpoint;  // of the attempts that have ended, whether or not it is still there
  std::optional<Checkpoint> rejectedCheckpoint;  // an attempt died on it, so the job went back to the one before
  bool fallingBack = false;                      // and no attempt has trained since
  bool rejectedForUnknownError = false;          // so it may be sound, and is returned to if going back does not help
  bool fenceDue = false;                         // a pod was given up, and may still write to the checkpoint folder
  bool operator==(const RecoveryState&) const = default;
};

// Over the attempts that have ended.
struct Goodput {
  Seconds held{};
  Seconds kept{};
  std::optional<Seconds> spare;  // for which spares held nodes: their sum, divided by the number of replicas
  std::optional<std::int64_t> gpuSeconds;
  bool operator==(const Goodput&) const = default;
};

struct Spare {
  int index = 0;
  int attempt = 0;  // that made it
  std::optional<Time> placedTime;
  bool operator==(const Spare&) const = default;
};

struct SpareStatus {
  int desired = 0;
  int ready = 0;
  std::vector<Spare> pods;  // that are wanted, and have taken no rank
  // The number of workers that was asked for as the group was made, whatever the spec says now.
  std::optional<int> firstIndex;
  int made = 0;    // in the job's life
  int losses = 0;  // in a row, of spares that had not lasted
  std::optional<Time> nextTime;
  bool operator==(const SpareStatus&) const = default;
};

// The processes or threads that are at one place in the code.
struct StackGroup {
  std::string who;
  std::string frames;  // one on each line, the innermost first

  bool operator==(const StackGroup&) const = default;
};

// Where the job's processes were at one time.
struct StackRecord {
  Time time;
  int attempt = 0;
  std::optional<std::int64_t> step;
  std::string request;  // that it answers
  std::string summary;
  std::string place;  // of the odd one out
  std::vector<StackGroup> groups;

  bool operator==(const StackRecord&) const = default;
};

// A rank that makes the others wait. The shares are of the time in which a rank is not waiting for another.
struct SlowRank {
  Replica replica;
  std::optional<int> rank;
  std::string node;
  int busyPercent = 0;
  int usualBusyPercent = 0;

  bool operator==(const SlowRank&) const = default;
};

// What the interval between saves costs, by Young and Daly's model.
struct SaveAdvice {
  int saveMilliseconds = 0;
  Seconds interval{};
  Seconds betweenFailures{};
  Seconds bestInterval{};
  std::string message;

  bool operator==(const SaveAdvice&) const = default;
};

struct TensorBoardStatus {
  std::string url;
  int instance = 0;         // counts its pods, so that no name is used twice
  std::string fingerprint;  // empty while none is wanted
  Time startTime;
  bool created = false;
  int losses = 0;  // of pods in a row that never answered
  bool operator==(const TensorBoardStatus&) const = default;
};

// An attempt that has ended.
struct AttemptRecord {
  int attempt = 0;
  std::optional<Time> startTime;  // when it first held a node
  std::optional<Time> firstStepTime;
  std::optional<Time> savedTime;  // of its last checkpoint
  Time endTime;
  std::optional<std::int64_t> fromStep;
  std::optional<std::int64_t> lastStep;
  std::string reason;
  std::string message;
  bool operator==(const AttemptRecord&) const = default;
};

// The lines for spec.notify. One pod at a time posts the first.
struct Notices {
  std::vector<std::string> waiting;
  int done = 0;               // which numbers the next pod
  bool created = false;       // that pod has been seen
  std::optional<Time> since;  // when that pod was first wanted
  bool operator==(const Notices&) const = default;
};

// How many workers the job runs with. It changes only between attempts.
struct JobSize {
  int workers = 0;
  int asked = 0;            // the last roles.worker.replicas that has been acted on
  int first = 0;            // and the first, which stands for any in the spec's fingerprint
  std::optional<int> next;  // once the attempt has stopped
  std::optional<int> resizes;
  std::optional<Time> shortSince;  // some pod has had no node
  std::optional<Time> dueSince;    // another size has been possible or asked for, and waits for a save
  // A scout is an idle pod in the place of a worker that the job lacks. It shows that there is room for one.
  std::optional<int> scoutsBelow;  // the index
  std::optional<Time> scoutsHeldSince;
  std::optional<Time> scoutsDueAt;
  std::optional<Time> grewAt;
  std::optional<int> relapses;  // how often in a row it has shrunk soon after it grew
  bool operator==(const JobSize&) const = default;
};

struct Status {
  Phase phase = Phase::Pending;
  std::vector<Condition> conditions;
  std::int64_t observedGeneration = 0;
  int attempt = 0;
  int restarts = 0;
  std::string replicas;  // "3/4", for kubectl get
  std::map<Role, RoleCounts> roles;
  std::optional<JobSize> size;  // empty for a job with no worker role
  SpareStatus spares;
  std::map<Role, Bytes> sharedMemory;
  ProgressStatus progress;
  std::string progressSummary;  // "6% step 1200 loss 0.41", for kubectl get
  std::optional<Checkpoint> checkpoint;
  std::optional<Checkpoint> previousCheckpoint;
  SaveState saves;
  std::vector<Failure> failures;
  std::vector<AttemptRecord> history;
  Notices notices;
  std::optional<StackRecord> stacks;  // that a user has asked for
  std::optional<StackRecord> lastStall;
  std::optional<SlowRank> slowRank;
  std::optional<SaveAdvice> advice;
  std::optional<TensorBoardStatus> tensorboard;
  std::optional<Time> startTime;
  std::optional<Time> completionTime;
  std::optional<Time> activeSince;
  Seconds activeBefore{};
  Goodput goodput;
  AttemptState attemptState;
  RecoveryState recovery;

  bool finished() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
  // The attempt that the PodGroup and Kueue's group are named after.
  int groupAttempt() const { return attemptState.pods.groupSince.value_or(attempt); }
  // Null when there is none of that type.
  const Condition* condition(std::string_view type) const {
    for (const Condition& each : conditions) {
      if (each.type == type) return &each;
    }
    return nullptr;
  }
  bool holds(std::string_view type) const { return condition(type) != nullptr && condition(type)->status == "True"; }
  bool operator==(const Status&) const = default;
};

}  // namespace trainingjob
