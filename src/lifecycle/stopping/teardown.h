#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Deletes the pods that the status no longer wants, and gives up those whose node does not answer.
void tearDown(Planning& p);

}  // namespace trainingjob
