#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Returns Completing once the chief has exited 0, and it is certain that no peer's failure came first.
// Until that is clear, nothing else may happen to the attempt.
std::optional<Stage> chiefExit(Planning& p, Group& group);

// Stops a Completing attempt on late news of a failure that came before the chief's exit.
std::optional<Stage> withdrawFinishIfPeerFailedFirst(Planning& p, const Group& group);

// Stops the replicas whose grace is over, and ends the job after the last.
void complete(Planning& p, const Group& group, bool cutShort);

}  // namespace trainingjob
