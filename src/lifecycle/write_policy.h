#pragma once

#include "api/status.h"

namespace trainingjob {

// How soon a change of status must be stored. No action depends on a change that can wait.
enum class Urgency {
  None,
  Progress,  // steps and metrics only
  Counts,    // also how many replicas are in which state, and why they wait
  Now,
};

inline constexpr Duration kProgressWriteInterval = 10s;
inline constexpr Duration kCountsWriteInterval = 1s;

Urgency urgencyOf(const Status& stored, const Status& planned);

}  // namespace trainingjob
