#pragma once

#include "lifecycle/planning.h"
#include "lifecycle/policy/verdict.h"

namespace trainingjob {

void carryOut(Planning& p, const Verdict& verdict);

// Adds the failure to the status, and tells the user.
void recordFailure(Planning& p, Failure failure);

}  // namespace trainingjob
