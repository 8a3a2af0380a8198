#pragma once

#include "lifecycle/policy/verdict.h"

namespace trainingjob {

// Empty for a replica that has a node, that waits in a queue, or that training can do without.
std::optional<std::string> whyUnplaced(const Situation& s, const Member& member);

// Stops an attempt that has held some nodes for startTimeoutSeconds without finding the rest, to try again later.
std::optional<Verdict> placement(const Situation& s, const Group& group);

// Returns a span from 0 up to `most`. It differs between jobs and attempts, but not between plans.
Duration jitter(const Situation& s, Duration most);

}  // namespace trainingjob
