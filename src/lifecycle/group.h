#pragma once

#include <vector>

#include "lifecycle/planning.h"

// What each replica is doing, by all that its kubelet and its supervisor have said. Nothing here changes the plan.
namespace trainingjob {

// A pod's phase follows its container's exit by about a second.
inline constexpr Duration kSettleTime = 5s;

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

Group observeGroup(const Planning& p);

// Whether the replica runs in a pod that an earlier attempt has used.
bool inKeptPod(const Planning& p, const Member& member);

// Whether the kubelet has had the time to say all that it knows of the pod's exit.
bool settled(const Planning& p, const Pod& pod);
// An edit of a pod's labels hides it from the watch. So a pod that has vanished without being deleted may still
// run, until it has been looked up by name.
bool mayBeHidden(const Planning& p, const Pod& pod);
bool mayBeHidden(const Planning& p, const Member& member);

// Whether the pod's successor must wait for it.
bool live(const Planning& p, const Pod& pod);
// Whether the pod's command has failed, and its supervisor is about to exit. Deleting the pod would lose its log.
bool aboutToExit(const Planning& p, const Pod& pod);

// Returns when the grace of a pod that is being deleted ends, which a save can put off.
Time graceEndOf(const Planning& p, const Pod& pod);

}  // namespace trainingjob
