#pragma once

#include "lifecycle/policy/verdict.h"

namespace trainingjob {

// Stops the attempt for a failed replica that does not restart alone.
std::optional<Verdict> failures(const Situation& s, const Group& group);

// Returns the failed replicas that restart alone, and whose evidence is complete, the earliest first.
std::vector<Replica> replicasToReplace(const Situation& s, const Group& group);

// Returns the node that has failed the replica, or an empty text. The scheduler still sees room on a node whose kubelet
// has refused a pod, and on a lost one for a pod that tolerates every taint.
std::string failingNodeOf(const Member& member);

}  // namespace trainingjob
