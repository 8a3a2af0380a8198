#pragma once

#include <vector>

#include "lifecycle/planning.h"

namespace trainingjob {

enum class ReplicaState {
  Uncreated,
  Starting,
  Running,
  Exiting,  // exited 0, but its kubelet may yet say that it was evicted
  Succeeded,
  Failed,
  Abandoned,  // an evaluator that kept failing
};

struct Member {
  PodId id;
  ReplicaState state;
  const Pod* pod;  // null when there is none, as for a replica that vanished unseen

  Role role() const { return id.replica.role; }
  std::string name() const { return id.replica.name(); }
  bool active() const { return state != ReplicaState::Uncreated && state < ReplicaState::Succeeded; }
  bool unplaced() const { return state == ReplicaState::Starting && pod->node.empty(); }
  bool exitedUnprompted() const { return pod != nullptr && pod->exit && pod->exit->unprompted; }
};

// Every replica of the current attempt, in rank order, so that the chief is the first.
using Group = std::vector<Member>;

Group observeGroup(Planning& p);

// The pod that fills the replica's place now.
PodId currentPodOf(const Status& status, Replica replica);

// Whether the kubelet has had the time to say all that it knows of the pod's exit.
bool settled(Planning& p, const Pod& pod);
// Whether its node should have confirmed its deletion long ago.
bool overdue(Planning& p, const Pod& pod);
Event givenUp(const std::string& pod, const std::string& node);
// Whether the pod's successor must wait for it.
bool live(Planning& p, const Pod& pod);

}  // namespace trainingjob
