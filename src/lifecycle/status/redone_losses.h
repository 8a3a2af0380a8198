#pragma once

#include "lifecycle/planning.h"

namespace trainingjob {

// Keeps the losses of an attempt that has ended, for the next one's to be compared with.
void rememberLosses(Planning& p);

// Sets the StateNotRestored condition, once the present attempt has shown enough losses.
void compareRedoneLosses(Planning& p);

}  // namespace trainingjob
