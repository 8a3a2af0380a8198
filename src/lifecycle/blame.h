#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// When the replica failed. Empty for one that vanished unseen.
std::optional<Time> failureTime(const Member& member);

// Of the failed replicas that stop the whole attempt, the one that failed first. Null when there is none.
const Member* findCulprit(Planning& p, const Group& group);

Failure failureOf(const Planning& p, const Member& member);

// Adds it to the status and tells the user.
void recordFailure(Planning& p, Failure failure);

}  // namespace trainingjob
