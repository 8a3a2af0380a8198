#pragma once

#include "lifecycle/group.h"

// The one way to end an attempt.
namespace trainingjob {

// Stores why the attempt ends and which of its pods stay. Both return Stage::Stopping.
Stage stop(Planning& p, StopReason reason);
Stage stopFor(Planning& p, Failure failure);

// Gives the verdict on the attempt's failure, if it had one. Returns Waiting once nothing of the attempt runs.
Stage concludeAttempt(Planning& p);

}  // namespace trainingjob
