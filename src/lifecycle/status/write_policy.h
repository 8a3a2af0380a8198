#pragma once

#include "api/status.h"
#include "api/timing.h"

namespace trainingjob {

// How soon a change of status must be stored. No action depends on a change that can wait.
// A write of a job's status costs the API server about three times what creating a pod does.
enum class Urgency {
  None,
  Progress,  // steps and metrics only
  Counts,    // also how many replicas are in which state, and why they wait
  Soon,      // also that all pods have been created
  Now,
};

inline constexpr Duration kProgressWriteInterval = 2 * kHeartbeatInterval;
// Between the progress writes of different jobs, so that what a fleet costs the API server is even, and has a limit.
inline constexpr Duration kProgressWriteSpacing = 40ms;
inline constexpr Duration kCountsWriteInterval = 1s;

Urgency urgencyOf(const Status& stored, const Status& planned);

}  // namespace trainingjob
