#pragma once

#include "lifecycle/planning.h"

namespace trainingjob {

// Says how many steps a job has lost that had no save to go on from.
void noteStartOver(Planning& p);

// Shows what is on the pods' own disks and has not arrived.
void showMirror(Planning& p);

}  // namespace trainingjob
