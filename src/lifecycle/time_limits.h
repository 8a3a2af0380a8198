#pragma once

#include "lifecycle/planning.h"

namespace trainingjob {

// Starts and stops the clock of activeDeadlineSeconds, and keeps the Suspended condition.
void followSuspension(Planning& p);

bool pastDeadline(Planning& p);
void failAtDeadline(Planning& p);

bool pastTimeToLive(Planning& p);

}  // namespace trainingjob
