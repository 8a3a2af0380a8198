#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// When the replica failed. Empty for one that vanished unseen.
std::optional<Time> failureTime(const Member& member);

// Whether the replica's failure would stop the whole attempt.
bool stopsAttempt(const Planning& p, const Member& member);

// Asks for the log of a replica that failed, and returns false while it is worth waiting for.
bool evidenceComplete(Planning& p, const Member& member);

struct Blame {
  const Member* culprit = nullptr;
  bool pending = false;  // a replica has failed, but whose fault it was will be clearer in a moment
};

// Finds the replica that failed first, rather than the peers that noticed.
Blame assignBlame(Planning& p, const Group& group);

Failure failureOf(const Planning& p, const Member& member);
Failure failureOf(const Planning& p, const Member& member, const Diagnosis& diagnosis);

// Adds it to the status and tells the user.
void recordFailure(Planning& p, Failure failure);

}  // namespace trainingjob
