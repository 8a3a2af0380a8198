#pragma once

#include "lifecycle/planning.h"

// Keeps the status's checkpoints up to date with all that the chief's supervisor and the scripts have said.
namespace trainingjob {

// Before any stage is run, so that each verdict knows what was saved.
void recordSaves(Planning& p);

// Sets the CheckpointWarning condition, which lasts until the next attempt, with an Event.
void warnOfSaves(Planning& p, const std::string& reason, const std::string& message);

}  // namespace trainingjob
