#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Sets or withdraws AttemptState::chiefFinishTime: the chief exited 0, and no peer's failure came first.
void judgeChiefExit(Planning& p, const Group& group);

// After the chief has finished: stops the replicas whose grace is over, and ends the job after the last.
void complete(Planning& p, const Group& group, bool cutShort);

}  // namespace trainingjob
