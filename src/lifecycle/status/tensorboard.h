#pragma once

#include "lifecycle/planning.h"

namespace trainingjob {

// Keeps one TensorBoard pod beside the job, and its URL in the status while it answers. It reads what has been
// decided about training, and changes none of it.
void planTensorBoard(Planning& p);

}  // namespace trainingjob
