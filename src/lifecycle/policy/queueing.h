#pragma once

#include "lifecycle/policy/verdict.h"

// What gang schedulers and Kueue ask of a job. To them each attempt is a new group, unless pods stay for it.
namespace trainingjob {

// Stops an attempt that Kueue must admit anew: the job's label names another queue than the one in which it still
// waits, or Kueue would admit no replacement for one of its pods.
std::optional<Verdict> admission(const Situation& s, const Group& group);

// Empty unless Kueue holds one of the pods back.
std::optional<Explanation> whyQueued(const Situation& s, const Group& group);

// Until the group is admitted, a replica that does not train could take the quota that the group needs.
bool awaitsAdmission(const Situation& s, const Group& group);

}  // namespace trainingjob
