#pragma once

#include "lifecycle/planning.h"

namespace trainingjob {

// Queues a line for each occasion that this plan has brought and spec.notify asks for, and has one short-lived pod at
// a time post them. It reads what has been decided about training, and changes none of it.
void planNotices(Planning& p);

}  // namespace trainingjob
