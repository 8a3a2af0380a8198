#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// The chief exited 0, but its kubelet, or that of a peer that exited before it, may yet tell of an eviction.
bool chiefExitUnclear(const Planning& p, const Group& group);

// Sets or withdraws AttemptState::chiefFinishTime: the chief exited 0, and no peer's failure came first.
void judgeChiefExit(Planning& p, const Group& group);

// After the chief has finished: stops the replicas whose grace is over, and ends the job after the last.
void complete(Planning& p, const Group& group, bool cutShort);

// A leader that takes over in the middle of a launch cannot tell a pod that was never created from one that ran and
// vanished. If the chief exits 0 without such a peer, or soon after it joined, that may be why.
bool chiefMayHaveLostAPeer(const Planning& p, const Group& group);

}  // namespace trainingjob
