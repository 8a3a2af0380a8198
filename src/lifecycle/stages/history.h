#pragma once

#include "lifecycle/planning.h"

// What is kept of an attempt that has ended.
namespace trainingjob {

// Adds the attempt to status.history, once. Call it before closeGoodputAccount().
void recordAttempt(Planning& p);

// Call it when the attempt does not go on from the last one's last save, after which those steps were counted.
void forgetUnsavedSteps(Planning& p);

// Adds the attempt's time to the job's, once.
void closeGoodputAccount(Planning& p);

}  // namespace trainingjob
