#pragma once

#include "lifecycle/planning.h"

// What is tried when an attempt dies before its first step: new pods, and then once the checkpoint before.
namespace trainingjob {

// Whether the attempt died before its first step in pods that an earlier one had used. What that one left there, such
// as a lock file, may be the cause, so the failure proves nothing about the script or the checkpoint.
bool keptPodsMayBeToBlame(const Status& status, const Failure& failure);

// Whether a restart would resume from another checkpoint than the one that the attempt died on.
bool hasCheckpointToTry(const Status& status, const Failure& failure);

// At the end of a failed attempt: goes back one checkpoint, or forward again if going back did not help.
void chooseCheckpointAfter(Planning& p, const Failure& failure, bool restarting);

// Whether the job's checkpoint is newer than any that it has fallen back from. Saving that one again is no
// progress, or a save that is always broken would be retried for ever.
bool pastRejected(const Status& status);

}  // namespace trainingjob
