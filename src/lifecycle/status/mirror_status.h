#pragma once

#include "lifecycle/planning.h"

namespace trainingjob {

// Shows what is on the pods' own disks and has not arrived, and what has been lost with them.
void showMirror(Planning& p);

}  // namespace trainingjob
