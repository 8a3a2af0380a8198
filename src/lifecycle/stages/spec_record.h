#pragma once

#include "lifecycle/planning.h"

namespace trainingjob {

// Follows the edits of an unfinished job's spec: its patterns, its suspension and its size.
void followSpec(Planning& p);

}  // namespace trainingjob
