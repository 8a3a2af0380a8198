#pragma once

#include "lifecycle/planning.h"

// The state machine of an attempt, whose stages api/attempt.h names. Each stage observes the group, asks its policies
// for a verdict, and acts.
namespace trainingjob {

// Takes an unfinished job as far through its stages as it can go now.
void advance(Planning& p);

}  // namespace trainingjob
