#pragma once

#include <vector>

#include "lifecycle/observe/pods.h"

// What each replica is doing, by all that its kubelet and its supervisor have said.
namespace trainingjob {

enum class ReplicaState {
  Uncreated,
  Starting,
  Running,
  Exiting,  // exited 0, but its kubelet may yet say that it was evicted
  Succeeded,
  Failed,
  Abandoned,  // it kept failing, and training can do without it
};

struct Member {
  Replica replica;
  PodId id;
  ReplicaState state;
  const Pod* pod = nullptr;    // null when there is none, as for a replica that vanished unseen
  const Exit* exit = nullptr;  // null until its command has ended

  Role role() const { return replica.role; }
  bool trains() const { return replica.trains(); }
  std::string name() const { return replica.name(); }
  bool active() const { return state != ReplicaState::Uncreated && state < ReplicaState::Succeeded; }
  bool unplaced() const { return state == ReplicaState::Starting && pod->node.empty(); }
  bool exitedUnprompted() const { return exit != nullptr && exit->unprompted; }
};

// Every replica of the current attempt, in rank order, so that the chief is the first.
using Group = std::vector<Member>;

Group observeGroup(const Situation& s);
// Null until the chief's command has ended.
const Exit* exitOfChief(const Situation& s);

// Returns the member that a pod is, if it has failed as that replica.
Member failedMember(const Situation& s, Replica replica, const Pod& pod);

// Whether the replica runs in a pod that an earlier attempt has used.
bool inKeptPod(const Situation& s, const Member& member);

// Whether training needs the replica, and its failure would stop the whole attempt.
bool isVital(const Situation& s, Replica replica);

bool mayBeHidden(const Situation& s, const Member& member);

// Whether the replica's command has ended, and its pod still has the only copy of some of its work.
bool isSendingItsWork(const Situation& s, Replica replica);

// Whether the pod's successor must wait for it.
bool live(const Situation& s, const Pod& pod);

}  // namespace trainingjob
