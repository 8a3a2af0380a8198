#pragma once

#include "lifecycle/policy/verdict.h"

// Pods that have a node and do not start. One that is merely slow, as in a pull or an init container, is left alone.
namespace trainingjob {

// Whether the pod has been on its node for startTimeoutSeconds, and its kubelet still says that it cannot start.
bool isStuck(const Situation& s, const Pod& pod);

// Returns the stuck pod's node if that may be at fault, or else an empty text.
std::string nodeAtFault(const Pod& stuck);
std::string describeStuck(const Situation& s, const Member& stuck);

// Gives the attempt's nodes back once a pod that training needs is stuck.
std::optional<Verdict> stuckPods(const Situation& s, const Group& group);

// The pods, standbys included, whose Events are due to be read again.
std::vector<PodId> eventsToRead(const Situation& s, const Group& group);

}  // namespace trainingjob
