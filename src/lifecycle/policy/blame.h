#pragma once

#include "lifecycle/observe/group.h"

// Which replica failed, and why.
namespace trainingjob {

// When the replica failed. Empty for one that vanished unseen.
std::optional<Time> failureTime(const Member& member);

// Whether the replica has failed, and that would stop the whole attempt.
bool stopsAttempt(const Situation& s, const Member& member);

// Whether the log of a replica that failed is still worth waiting for.
bool awaitsLog(const Situation& s, const Member& member);
// The first few of those.
std::vector<PodId> logsToRead(const Situation& s, const Group& group);

struct Culprit {
  const Member* member = nullptr;
  bool isPending = false;  // a replica has failed, but whose fault it was will be clearer in a moment
};

// Finds the replica that failed first, rather than the peers that noticed.
Culprit findCulprit(const Situation& s, const Group& group);

Diagnosis diagnosisOf(const Situation& s, const Member& member);
Failure failureOf(const Situation& s, const Member& member);
Failure failureOf(const Situation& s, const Member& member, const Diagnosis& diagnosis);

// A launcher exits when any of its ranks does. Moves its failure to the replica that its supervisor names.
void passBlameToRank(const Group& group, const Member& launcher, Failure& failure);

}  // namespace trainingjob
