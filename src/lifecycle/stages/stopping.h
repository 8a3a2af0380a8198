#pragma once

#include "lifecycle/planning.h"

// The way from an active attempt to Waiting.
namespace trainingjob {

// The one way to end an attempt. It enters Saving or Stopping, and notes which pods stay.
void stopAttempt(Planning& p, Stop stop);

// Takes the save of a Saving attempt a step further, and enters Stopping once that is over.
void awaitSave(Planning& p);

// Stores what must follow from the pods that are left running on lost nodes.
void noteLostPods(Planning& p);
// Lets go of the kept pods that can no longer serve.
void dropUnfitPods(Planning& p);

// Gives the verdict on the attempt's failure, if it had one. Enters Waiting once nothing of the attempt runs.
void concludeAttempt(Planning& p);

// Deletes a PodGroup that is no longer needed, for which Volcano would go on reserving room in its queue.
void releasePodGroup(Planning& p);

// Has the next chief shut the pods that were given up out of the checkpoint folder.
void requireFence(Planning& p);

}  // namespace trainingjob
