#pragma once

#include "lifecycle/observe/situation.h"

// When a job goes on without a pod whose node has stopped answering. Such a pod may still run. So by default the job
// moves on early only where the pod can do no harm, and otherwise waits as long as Kubernetes does.
namespace trainingjob {

// Whether its node has stopped answering. A kubelet that is merely late, under a pod that reports, does not count.
bool isUnreachable(const Situation& s, const Pod& pod);

// Whether neither its node nor its supervisor answers.
bool isOffline(const Situation& s, const Pod& pod);

// Whether its supervisor has missed that many heartbeats, and its node may yet turn out to be lost.
bool hasJustFallenSilent(const Situation& s, const Pod& pod, int heartbeats);

// Whether its replica counts as failed, though Kubernetes has not evicted it.
bool lostWithItsNode(const Situation& s, const Pod& pod);

// Whether the pod's node should have confirmed its deletion long ago.
bool overdue(const Situation& s, const Pod& pod);

// Whether a pod that is being deleted may be removed without its node's word.
bool mayGiveUp(const Situation& s, const Pod& pod);
// Whether that has been done, and only a finalizer keeps it in the API.
bool wasGivenUp(const Situation& s, const Pod& pod);
Event givenUp(const std::string& pod, const std::string& node);

// Whether the pod trained in this attempt, and has been or is being given up with its command's end unconfirmed.
bool leftRunning(const Situation& s, const Pod& pod);
// Whether the next attempt can end the pod's command by a mark in the checkpoint folder.
bool canBeFenced(const Situation& s, const Pod& pod);
// Whether it can leave such a mark at all.
bool hasFence(const Situation& s);

// Whether the ranks of a stopping attempt may be blocked in a collective with a pod that no longer answers.
bool hasLostAPeer(const Situation& s);
// Whether the next attempt has to shut a pod out of the checkpoint folder.
bool needsFence(const Situation& s);

}  // namespace trainingjob
