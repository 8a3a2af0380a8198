#pragma once

#include "lifecycle/policy/verdict.h"

// A job changes its number of workers by stopping, and starting again in new pods. That spends no limit.
// Each job is read with the size that its status holds, so all other code sees a job of a fixed size.
namespace trainingjob {

// Each of these stops the attempt for another size: the one that the user has asked for, a smaller one that fits the
// nodes that it has found, or a larger one for which its scouts have found room.
std::optional<Verdict> scaling(const Situation& s, const Group& group);
std::optional<Verdict> shortOfNodes(const Situation& s, const Group& group);
std::optional<Verdict> shortOfSoundNodes(const Situation& s, const Group& group);
std::optional<Verdict> growth(const Situation& s, const Group& group);

// Whether the replica has no pod or no node for want of room.
bool lacksRoom(const Situation& s, const Member& member);
// Returns the largest size above the present one for which the scouts have found room, if there is one.
std::optional<int> largerSize(const Situation& s);

}  // namespace trainingjob
