#pragma once

#include "lifecycle/planning.h"

// When an attempt dies on a checkpoint before its first step, the one before is tried once.
namespace trainingjob {

// Whether a restart would resume from another checkpoint than the one that the attempt died on.
bool hasCheckpointToTry(const Status& status, const Failure& failure);

// At the end of a failed attempt: goes back one checkpoint, or forward again if going back did not help.
void chooseCheckpointAfter(Planning& p, const Failure& failure, bool restarting);

// Whether the job's checkpoint is newer than any that it has fallen back from. Saving that one again is no
// progress, or a save that is always broken would be retried for ever.
bool pastRejected(const Status& status);

}  // namespace trainingjob
