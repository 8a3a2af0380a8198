#pragma once

#include <string>

#include "base/token_bucket.h"

namespace trainingjob {

// What the report endpoint remembers of one replica.
struct Reporter {
  std::string reviewedToken;  // its digest
  TokenBucket reviews{1, 10};
  TokenBucket reports{10, 50};
  // Kept apart, so that a script that reports every step does not crowd out checkpoints and heartbeats.
  TokenBucket vitalReports{2, 20};
};

}  // namespace trainingjob
