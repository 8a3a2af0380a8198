#pragma once

#include "lifecycle/observe/group.h"

namespace trainingjob {

// Returns what the next plan needs to know of the pods, beyond what the watch shows.
Inquiries inquiriesFor(const Situation& s, const Group& group);

}  // namespace trainingjob
