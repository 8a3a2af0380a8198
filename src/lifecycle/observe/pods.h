#pragma once

#include "lifecycle/observe/situation.h"

// What is known of one pod, from all that its kubelet and its supervisor have said. Policies ask these, and never read
// a pod's exit or command themselves.
namespace trainingjob {

// Whether the pod is or was a standby, and has taken no replica's place.
bool isIdle(const Situation& s, const Pod& pod);

// Whether its training container has ended.
inline bool hasExited(const Pod& pod) { return pod.exit.has_value(); }
// Returns how the container of a pod that is no replica's has ended, or null.
inline const Exit* exitOfHelper(const Pod& pod) { return pod.exit ? &*pod.exit : nullptr; }
// Whether its container ended because it was told to.
inline bool wasStopped(const Pod& pod) { return pod.exit && !pod.exit->unprompted; }
// Whether its supervisor has ended the present attempt, and stands by.
bool hasStopped(const Situation& s, const Pod& pod);
// Whether its command failed and took the container with it, which happens only where no directive arrives.
bool failedUndirected(const Pod& pod);
// Whether its kubelet says that the container ran before the node rebooted.
bool wasLostInAReboot(const Pod& pod);
// Kueue takes a pod that exited 0 for finished, even if it was told to stop, and admits no other in its place.
inline bool kueueTakesForFinished(const Pod& pod) { return pod.heldByKueue && pod.exit && pod.exit->code == 0; }

// When its supervisor last said where its command stands. Empty if it never has.
std::optional<Time> commandHeardAt(const Pod& pod);
// When its supervisor was last heard from at all, or else the start of time.
Time lastHeardFrom(const Situation& s, const Pod& pod);
// Whether its supervisor has sent a report after that time.
inline bool hasReportedSince(const Pod& pod, Time time) { return pod.command && pod.command->knownUntil > time; }

// Whether the kubelet has had the time to say all that it knows of the pod's exit.
bool settled(const Situation& s, const Pod& pod);
// Whether only the API server can now tell whether the pod's exit 0 was an eviction.
bool awaitsConfirmation(const Situation& s, const Pod& pod);
// An edit of a pod's labels hides it from the watch. So a pod that has vanished without being deleted may still
// run, until it has been looked up by name.
bool mayBeHidden(const Situation& s, const Pod& pod);
// Whether the pod's command has failed, and its supervisor is about to exit. Deleting the pod would lose its log.
bool aboutToExit(const Situation& s, const Pod& pod);

// Returns when the grace of a pod that is being deleted ends, which a save can put off.
Time graceEndOf(const Situation& s, const Pod& pod);

// Whether the pod has no supervisor of ours. An entrypoint is taken to have none once it has ended without a word of
// one, or has run for that long.
bool runsBare(const Situation& s, const Pod& pod, Duration patience = kTimeToAnswerUnderLoad);

}  // namespace trainingjob
