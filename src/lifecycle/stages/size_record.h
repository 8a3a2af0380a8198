#pragma once

#include "lifecycle/planning.h"
#include "lifecycle/policy/verdict.h"

// Keeps Status::size, and the times by which the policies in policy/sizing.h go.
namespace trainingjob {

// Gives a job that has workers its first size, and fails a new one that lists sizes in Kueue's queue.
void followSizeOfSpec(Planning& p);

// For an attempt that is Provisioning or Running.
void recordSize(Planning& p, const Group& group);
void recordResize(Planning& p, const verdict::Resize& resize);

// Between attempts. Returns whether the spec has the size of the next one already; if not, the next plan's will.
bool takeNextSize(Planning& p);

}  // namespace trainingjob
