#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/cause.h"
#include "api/gang.h"
#include "api/index_set.h"
#include "api/quantity.h"
#include "api/replica.h"
#include "base/times.h"

// All that a new leader needs in order to carry on. The CRD's schema describes each field.
namespace trainingjob {

inline constexpr std::size_t kMaxFailuresKept = 10;

enum class Phase { Pending, Running, Restarting, Suspended, Completing, Succeeded, Failed };
template <>
inline constexpr auto kNames<Phase> =
    std::array{"Pending", "Running", "Restarting", "Suspended", "Completing", "Succeeded", "Failed"};

enum class Stage {
  Waiting,    // no pod is live: the job is new, suspended or backing off
  Launching,  // a missing pod has yet to be created
  Launched,   // every pod has existed, so a missing one has vanished
  Stopping,   // the pods are being deleted
};
template <>
inline constexpr auto kNames<Stage> = std::array{"Waiting", "Launching", "Launched", "Stopping"};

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
  bool operator==(const ProgressStatus&) const = default;
};

struct Checkpoint {
  std::string path;
  std::optional<std::int64_t> step;
  int attempt = 0;
  Time time;
  bool operator==(const Checkpoint&) const = default;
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
  bool crashed = false;  // the training command ran, and ended by itself
  bool operator==(const Failure&) const = default;
};

// The restarts of a job, or of one replica, since its last progress.
struct RestartStreak {
  int withoutProgress = 0;  // those that count against the limit
  int backoffLevel = 0;
  bool operator==(const RestartStreak&) const = default;
};

// A replica whose pod was replaced within the attempt, under RestartReplica.
struct Replacement {
  int count = 0;
  int preempted = 0;
  RestartStreak streak;
  Time time;                     // of the last failure
  std::optional<Time> createAt;  // set until the new pod exists
  bool abandoned = false;        // an evaluator that kept failing
  bool operator==(const Replacement&) const = default;
};

// Starts afresh with each attempt.
struct AttemptState {
  Stage stage = Stage::Waiting;
  std::string specFingerprint;
  bool specAccepted = false;  // all its pods have been created, in this attempt or an earlier one
  std::string resumeFrom;
  std::optional<Gang> podGroup;  // until it is known to be deleted
  std::string kueueQueue;
  std::optional<std::int64_t> highestStepBefore;
  std::optional<Time> placedTime;  // until the attempt is in Status::goodput
  std::optional<Time> runningTime;
  std::optional<Time> firstStepTime;
  bool moved = false;
  bool trained = false;  // it got past loading its checkpoint
  std::map<Role, IndexSet> succeeded;
  std::map<std::string, Replacement> replacements;  // by Replica::name()
  std::optional<Time> chiefFinishTime;
  bool failed = false;   // stopping because of the last of Status::failures
  std::string unplaced;  // why it gave its nodes back
  std::optional<Time> nextStartTime;
  bool operator==(const AttemptState&) const = default;
};

// Kept over the job's whole life.
struct RecoveryState {
  std::map<Cause, int> restartsByCause;
  RestartStreak streak;
  int longRunsCounted = 0;
  int placementTries = 0;
  std::map<Role, Bytes> grownSharedMemory;
  std::map<std::string, Time> avoidedNodes;  // until when
  std::optional<Checkpoint> rejectedCheckpoint;
  bool fallingBack = false;  // from that one, and no attempt has trained since
  bool fellBackOnAGuess = false;
  bool operator==(const RecoveryState&) const = default;
};

// Over the attempts that have ended.
struct Goodput {
  Seconds held{};
  Seconds kept{};
  bool operator==(const Goodput&) const = default;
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

struct Status {
  Phase phase = Phase::Pending;
  std::vector<Condition> conditions;
  std::int64_t observedGeneration = 0;
  int attempt = 0;
  int restarts = 0;
  std::string replicas;  // "3/4", for kubectl get
  std::map<Role, RoleCounts> roles;
  std::map<Role, Bytes> sharedMemory;
  ProgressStatus progress;
  std::string progressSummary;  // "6% step 1200 loss 0.41", for kubectl get
  std::optional<Checkpoint> checkpoint;
  std::optional<Checkpoint> previousCheckpoint;
  std::vector<Failure> failures;
  std::optional<TensorBoardStatus> tensorboard;
  std::optional<Time> startTime;
  std::optional<Time> completionTime;
  std::optional<Time> activeSince;
  Seconds activeBefore{};
  Goodput goodput;
  AttemptState attemptState;
  RecoveryState recovery;

  bool finished() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
  // Null when there is none of that type.
  const Condition* condition(std::string_view type) const {
    for (const Condition& each : conditions) {
      if (each.type == type) return &each;
    }
    return nullptr;
  }
  bool operator==(const Status&) const = default;
};

}  // namespace trainingjob
