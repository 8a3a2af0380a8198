#pragma once

#include "lifecycle/planning.h"

// Keeps the saves that followed a divergence from being offered.
namespace trainingjob {

// Notes where the attempt's numbers stopped being finite, for as long as they are not. Keeps the Diverged condition.
void recordDivergence(Planning& p);

// Once the attempt has stopped, takes the job's checkpoint back to the last save before that.
void withdrawTaintedSaves(Planning& p);

}  // namespace trainingjob
