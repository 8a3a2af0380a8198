#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Starts the next attempt once its time has come. Returns the stage that the job is then in.
Stage startAttemptWhenDue(Planning& p);

// Asks for the pods that are missing, and notes those that have appeared.
void createMissingPods(Planning& p, const Group& group);

// Notes when the attempt first held a node and first ran. Returns Provisioning until it has, and then Running.
Stage noteStarts(Planning& p, const Group& group);

// Fails a job whose pods can never be made or started.
std::optional<Stage> invalidTemplate(Planning& p, Group& group);

}  // namespace trainingjob
