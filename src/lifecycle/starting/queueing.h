#pragma once

#include "lifecycle/group.h"

// What gang schedulers and Kueue ask of a job. To them each attempt is a new group, unless pods stay for it.
namespace trainingjob {

// Deletes a PodGroup that is no longer needed, for which Volcano would go on reserving room in its queue.
void releasePodGroup(Planning& p);

// Stops an attempt that Kueue must admit anew: the job's label names another queue than the one in which it still
// waits, or Kueue would admit no replacement for one of its pods.
std::optional<Stage> admission(Planning& p, Group& group);

// Kueue takes a pod that exited 0 for finished, even if it was told to stop, and admits no other in its place.
bool kueueTakesForFinished(const Pod& pod);

// Empty unless Kueue holds one of the pods back.
std::optional<Explanation> whyQueued(const Planning& p, const Group& group);

// Until the group is admitted, a replica that does not train could take the quota that the group needs.
bool awaitsAdmission(const Planning& p, const Group& group);

}  // namespace trainingjob
