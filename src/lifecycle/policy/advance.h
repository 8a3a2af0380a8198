#pragma once

#include "api/status.h"
#include "api/timing.h"

// Whether an attempt got anywhere. Limits and back-offs count from the last one that did.
namespace trainingjob {

enum class Advance {
  None,
  Unproven,  // a long run with nothing to show, or a save that is newer but whose number is no higher
  HigherStep,
  NewerCheckpoint,
};

// What the current attempt achieved before it ended at the given time.
Advance advanceOf(const Status& status, Time endedAt);
// For a replica that restarts alone: what was achieved since its last failure.
Advance advanceOfReplica(const Status& status, Replica replica, const Replacement& last, Time now);

// Returns the checkpoint with the highest number that the job has had.
const std::optional<Checkpoint>& furthestCheckpointOf(const Status& status);

}  // namespace trainingjob
