#pragma once

#include "lifecycle/planning.h"

// The state machine of an attempt. Each stage is a function that returns the next.
//
//   Waiting --> Provisioning --> Running --> Completing --> the job has succeeded
//      ^             |              |            |
//      |             v              v            | a peer proves to have failed first
//      +--------- Stopping <--------+------------+
//                    |
//                    +--> the job has failed
namespace trainingjob {

// Takes an unfinished job as far through its stages as it can go now.
void advance(Planning& p);

}  // namespace trainingjob
