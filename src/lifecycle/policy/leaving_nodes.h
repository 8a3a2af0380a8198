#pragma once

#include "lifecycle/policy/verdict.h"

// Moves a job off a node whose end a taint has announced, while the group is still whole and can save.
namespace trainingjob {

// Whether the taint came after the pod. One that was placed in spite of it has nowhere better to go.
bool isOnLeavingNode(const Situation& s, const Pod& pod);

// Returns the replicas on such nodes for which the whole attempt would stop.
std::vector<const Member*> leavingReplicas(const Situation& s, const Group& group);

// Stops the attempt at once if the notice is urgent, and otherwise just after the next save.
std::optional<Verdict> leavingNodes(const Situation& s, const Group& group);

}  // namespace trainingjob
