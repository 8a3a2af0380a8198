#pragma once

#include "lifecycle/group.h"

// What gang schedulers and Kueue ask of a job. Each attempt is a group of its own to them.
namespace trainingjob {

// Deletes the PodGroup of an attempt that is over, for which Volcano would go on reserving room in its queue.
void releasePodGroup(Planning& p);

// Whether the job's label names another of Kueue's queues than the one in which the attempt still waits.
bool movedToAnotherQueue(const Planning& p, const Group& group);

// Kueue takes a pod that exited 0 for finished, even if it was told to stop, and admits no replacement for it.
// The whole attempt must then start again.
bool needsNewAdmission(Planning& p, const Group& group);

// Empty unless Kueue holds one of the pods back.
std::optional<Explanation> whyQueued(const Planning& p, const Group& group);

// Until that is over, an evaluator could take the quota that the group needs.
bool awaitsAdmission(const Planning& p, const Group& group);

}  // namespace trainingjob
