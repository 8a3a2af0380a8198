#pragma once

#include "api/look.h"
#include "lifecycle/group.h"

// Before an attempt's commands start, the chief's supervisor looks at the checkpoint directory, and the controller
// chooses from what it saw. An attempt whose pods may not reach the controller does not wait for that.
namespace trainingjob {

// The next attempt's run, as far as its checkpoint goes. Call it while the status is still that of the last attempt.
Run prepareRun(Planning& p);

// Chooses the attempt's checkpoint. Only its first look counts.
void takeLook(Planning& p, const Look& look);

// Fails the job if a pod with no supervisor has found saves that are not the job's.
std::optional<Stage> guardedSaves(Planning& p, Group& group);

// Deals with a look that does not come, or that came too late for pods which have no supervisor.
std::optional<Stage> awaitedLook(Planning& p, Group& group);

}  // namespace trainingjob
