#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Asks for what the next plan needs to know of the pods, beyond what the watch shows.
void makeInquiries(Planning& p, const Group& group);

}  // namespace trainingjob
