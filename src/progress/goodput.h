#pragma once

#include <optional>

#include "api/job.h"

namespace trainingjob {

// The share of the time holding nodes that went into steps which were kept. The steps of a running attempt
// count until it is lost. Empty before the job has held a node.
std::optional<double> goodputRatio(const Status& status, std::optional<Time> lastMove, Time now);

// Until when the present attempt's work is saved, in whole seconds. Empty if it has saved nothing.
std::optional<Time> savedUntil(const Status& status);

// For which the job has held GPUs, summed over them, spares included.
double gpuHours(const Job& job, Time now);

// Returns the job's totals with those of the attempt that has ended.
Goodput goodputAfterAttempt(const Status& status, Time now);
// Returns the time for which a spare has held its node. It costs as much as one replica does.
Seconds timeHeldBy(const Standby& spare, const Status& status, Time now);

}  // namespace trainingjob
