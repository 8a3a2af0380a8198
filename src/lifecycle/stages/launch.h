#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

// The way from Waiting to Running.
namespace trainingjob {

// Starts the next attempt once its time has come.
void startAttemptWhenDue(Planning& p);

// Asks for the pods that are missing, and notes those that have appeared.
void createMissingPods(Planning& p, const Group& group);

// Notes when the attempt first held a node, and enters Running once all its trainers have started.
void noteStarts(Planning& p, const Group& group);

}  // namespace trainingjob
