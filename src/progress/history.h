#pragma once

#include "api/status.h"

namespace trainingjob {

// What the current attempt has done so far, without a reason for its end.
AttemptRecord recordOfAttempt(const Status& status, Time now);

struct AttemptCost {
  AttemptRecord record;
  bool ended = true;
  // By its end. Both are empty where that cost nothing or is not known.
  std::optional<std::int64_t> stepsRedone;
  std::optional<Seconds> lost;  // from its last work that was kept to the next attempt's first step
  LostTime parts;               // of that time; empty for an attempt of an earlier release
};

// The attempts that the status remembers, and the present one.
std::vector<AttemptCost> costsOfAttempts(const Status& status, Time now);

// Over the job's whole life.
LostTime timeLostBy(const Status& status, Time now);

}  // namespace trainingjob
