#pragma once

#include "api/names.h"
#include "base/json.h"

namespace trainingjob {

// Marks a replica's pod as one of its attempt's group, for the job's gang scheduler and for Kueue.
void joinPodGroup(const Job& job, const PodId& id, Json& pod);

}  // namespace trainingjob
