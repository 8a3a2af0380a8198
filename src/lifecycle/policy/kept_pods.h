#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/policy/restart_policy.h"

// Which pods stay for the next attempt. All are kept at first, and each plan until that attempt starts lets go of
// those that can no longer serve.
namespace trainingjob {

struct KeptPods {
  Roster pods;
  bool group = false;  // the PodGroup, and with it the job's place in a queue
  // Why pods were let go, if the user should hear of it.
  std::optional<Explanation> why;
  bool allAreReplaced = false;
};

// Whether a pod that stayed could not open the job's port again. XGBoost's tracker binds without SO_REUSEADDR, and
// connections that have closed linger in the pod.
bool portLingers(const Spec& spec);

// For an attempt that is being stopped for that reason.
KeptPods podsToKeep(const Situation& s, StopReason reason);
// For an attempt that has been stopped. Empty if nothing changes.
std::optional<KeptPods> reviewKeptPods(const Situation& s);
// The same, once a restart is certain and its delay is known.
std::optional<KeptPods> reviewKeptPodsForRestart(const Situation& s, const RestartVerdict& restart);

bool stays(const Situation& s, const PodId& id);

}  // namespace trainingjob
