#pragma once

#include "lifecycle/planning.h"

namespace trainingjob {

// Starts and stops the clock of activeDeadlineSeconds, and keeps the Suspended condition.
void followSuspension(Planning& p);

bool pastDeadline(const Planning& p);
// Returns whether it has failed the job.
bool failIfPastDeadline(Planning& p);

bool pastTimeToLive(const Planning& p);

}  // namespace trainingjob
