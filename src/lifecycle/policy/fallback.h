#pragma once

#include "api/status.h"

// What is tried when an attempt dies before its first step: new pods, and then once the checkpoint before.
namespace trainingjob {

// Whether the attempt died before its first step, in a way that something in its pods could explain.
bool diedStarting(const Status& status, const Failure& failure);
// Whether it did so in pods that an earlier attempt had used. What that one left there, such as a lock file, may be the
// cause, so the failure proves nothing about the script or the checkpoint.
bool keptPodsMayBeToBlame(const Status& status, const Failure& failure);

// Whether this Hardware error and the same one from another node both came before any step. An image that does not fit
// the driver does that.
bool failsOnEveryNode(const Status& status, const Failure& failure);

// Whether the attempt died on the job's checkpoint before its first step, in a way that the checkpoint could explain.
bool diedLoading(const Status& status, const Failure& failure);

// Whether there is a checkpoint before the newest, and it has not been tried.
bool canFallBack(const Status& status);
// Whether the job has gone back from a checkpoint that may well be sound.
bool canReturn(const Status& status);

}  // namespace trainingjob
