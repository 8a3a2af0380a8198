#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"
#include "lifecycle/policy/restart_policy.h"

// What the next pods do differently: their nodes, their shared memory and their checkpoint.
namespace trainingjob {

// Before a restart, changes what the cause or the verdict calls for.
void applyRemedy(Planning& p, const Failure& failure, Remedy remedy);
// Undoes a fall-back to the checkpoint before, which has not helped.
void returnToNewest(Planning& p);

// New pods use the node only if there is no other. An empty name does nothing.
void suspectNode(Planning& p, const std::string& node);
// Keeps the job off the nodes whose hardware has failed another job of its namespace. Call it before pods are made.
void avoidFaultyNodes(Planning& p);
// The job's Hardware failures were its own fault, so no job need keep off those nodes.
void clearNodes(Planning& p, const Failure& failure);

// Lets new pods use the avoided nodes if there is no other, unless a node has failed again after that.
void softenBans(Planning& p);

// Lets the job back on the nodes that it has kept off for long enough.
void forgiveNodes(Planning& p);
inline void followNodes(Planning& p) {
  forgiveNodes(p);
  avoidFaultyNodes(p);
}
// New pods would go to the back of Kueue's queue. So the bans last, with time left to find a node after the wait.
void prolongBansWhileQueued(Planning& p, const Group& group);

}  // namespace trainingjob
