#pragma once

#include <vector>

#include "api/attempt.h"
#include "api/cause.h"
#include "api/divergence.h"
#include "api/quantity.h"

// What a new leader needs in order to carry on, and users do not read. A field that has its default is not stored.
// To rename or move one, convert the old form in migration.cpp.
namespace trainingjob {

// What is known of a checkpoint directory that can be scanned.
struct SaveState {
  FIELD(std::string, directory);
  FIELD(std::optional<Time>, existingUntil);  // a save that was written by then was there before the job
  FIELD(bool, writerFinished) = false;  // since the last scan, the chief has closed its files and ended in good order
  FIELD(bool, guessed) = false;         // the checkpoint is a doubtful save, and the job has never had a whole one
  FIELD(bool, unused) = false;          // no scan has been taken, and no earlier attempt has run there
  FIELD(bool, chiefHeard) = false;      // so an attempt can wait for its scan
  FIELD(std::vector<Checkpoint>, reported);  // the last few that the script has named, oldest first
  bool operator==(const SaveState&) const = default;
};

using CountByCause = std::map<Cause, int>;

// What the job has learnt from its failures, over its whole life.
struct RecoveryState {
  FIELD(CountByCause, restartsByCause);
  FIELD(RestartStreak, streak);
  FIELD(int, unprovenAdvances) = 0;
  FIELD(int, placementTries) = 0;
  FIELD(int, slowPeerExcuses) = 0;
  FIELD(int, plannedStops) = 0;  // the restarts before which the script was asked to save
  FIELD(ByName<int>, stallsByPlace);
  FIELD(int, stallsAtTheEnd) = 0;                        // in a row, after the last step
  FIELD(std::vector<Divergence>, divergences);           // the last few, oldest first
  FIELD(std::optional<Checkpoint>, lastGoodCheckpoint);  // before the last of those
  FIELD(std::optional<Time>, nodesClearedAt);            // the Hardware failures until then were the job's own fault
  FIELD(ByRole<Bytes>, grownSharedMemory);
  FIELD(ByName<Time>, avoidedNodes);                     // with the time until which the job keeps off each
  FIELD(ByName<Time>, suspectNodes);                     // the same, for nodes that it uses only if there is no other
  FIELD(std::optional<Checkpoint>, furthestCheckpoint);  // of the attempts that have ended, even if it is gone
  FIELD(std::optional<Checkpoint>, rejectedCheckpoint);  // an attempt died on it, so the job went back by one
  FIELD(bool, fallingBack) = false;                      // and no attempt has trained since
  FIELD(bool, rejectedForUnknownError) = false;  // so it may be sound, and is returned to if going back does not help
  FIELD(std::optional<Time>, fenceDueSince);     // a pod was given up, and may still write to the checkpoint folder
  bool operator==(const RecoveryState&) const = default;
};

// The parts of the time that a restart loses, in the order in which they pass.
enum class LostTo { Noticing, Stopping, WaitingForPods, StartingUp, Redoing };
template <>
inline constexpr auto kNames<LostTo> = std::array{"noticing", "stopping", "waitingForPods", "startingUp", "redoing"};
using LostTime = std::map<LostTo, Seconds>;

// The range of the loss over a stretch of steps.
struct LossBand {
  FIELD(std::int64_t, lastStep) = 0;
  FIELD(int, readings) = 0;
  FIELD(double, low) = 0;
  FIELD(double, high) = 0;
  bool operator==(const LossBand&) const = default;
};

// How the attempts that have ended spent their time.
struct Goodput {
  FIELD(Seconds, heldSeconds) {};
  FIELD(Seconds, keptSeconds) {};
  FIELD(Seconds, spareSeconds) {};  // the time for which spares held nodes, divided by the number of replicas
  FIELD(std::int64_t, gpuSeconds) = 0;
  FIELD(LostTime, lostBeforeHistory);  // by the attempts that status.history no longer holds
  bool operator==(const Goodput&) const = default;
};

// An idle worker pod.
struct Standby {
  FIELD(int, index) = 0;
  FIELD(int, attempt) = 0;                 // that made it
  FIELD(std::optional<Time>, placedTime);  // set for a spare, whose time counts against goodput
  bool operator==(const Standby&) const = default;
};

// A job at its full size keeps standbys as spares, each of which can take a worker's rank. A job below its size keeps
// them as scouts, which show that there is room to grow.
struct Standbys {
  FIELD(std::vector<Standby>, pods);  // that are wanted, and have taken no rank
  FIELD(bool, areScouts) = false;
  FIELD(int, nextIndex) = 0;          // so that no two have the same
  FIELD(int, losses) = 0;             // in a row, of standbys that had not lasted
  FIELD(std::optional<Time>, dueAt);  // none is made before then
  bool operator==(const Standbys&) const = default;
};

// The job's way from one number of workers to another.
struct Sizing {
  FIELD(int, first) = 0;                     // the first roles.worker.replicas, which stands for any in the fingerprint
  FIELD(std::optional<int>, next);           // the size once the attempt has stopped
  FIELD(std::optional<Time>, shortSince);    // some pod has had no node
  FIELD(std::optional<Time>, dueSince);      // another size has been possible or asked for, and waits for a save
  FIELD(std::optional<Time>, holdingSince);  // the scouts have held too few nodes for the next size
  FIELD(std::optional<Time>, grewAt);
  FIELD(int, relapses) = 0;  // how often in a row the job has shrunk soon after it grew
  bool operator==(const Sizing&) const = default;
};

struct BoardRecord {
  FIELD(int, instance) = 0;         // counts TensorBoard's pods, so that no name is used twice
  FIELD(std::string, fingerprint);  // empty while no pod is wanted
  FIELD(Time, startTime);
  FIELD(bool, created) = false;
  FIELD(int, losses) = 0;  // of pods in a row that never answered
  bool operator==(const BoardRecord&) const = default;
};

// The lines for spec.notify. One pod at a time posts the first.
struct Notices {
  FIELD(std::vector<std::string>, waiting);
  FIELD(int, done) = 0;               // numbers the next pod
  FIELD(bool, created) = false;       // that pod has been seen
  FIELD(std::optional<Time>, since);  // when that pod was first wanted
  bool operator==(const Notices&) const = default;
};

struct Records {
  FIELD(Attempt, attempt);
  FIELD(RecoveryState, recovery);
  FIELD(SaveState, saves);
  FIELD(Sizing, sizing);
  FIELD(Standbys, standbys);
  FIELD(Goodput, goodput);
  FIELD(std::vector<LossBand>, earlierLosses);  // of the last attempt, until this one's have been compared with them
  FIELD(BoardRecord, board);
  FIELD(Notices, notices);
  FIELD(std::optional<Time>, activeSince);  // these two are the clock of activeDeadlineSeconds
  FIELD(Seconds, activeBeforeSeconds) {};
  bool operator==(const Records&) const = default;
};

}  // namespace trainingjob
