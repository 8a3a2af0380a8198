#pragma once

#include <map>
#include <string>

#include "api/replica.h"
#include "base/token_bucket.h"
#include "kube/token_review.h"

namespace trainingjob {

// What the report endpoint remembers of one replica.
struct Reporter {
  std::string reviewedToken;  // its digest
  Time tokenExpiry;
  TokenBucket reviews{1, 10};
  TokenBucket reports{10, 50};
  // Kept apart, so that a script that reports every step does not crowd out checkpoints and heartbeats.
  TokenBucket vitalReports{2, 20};
  TokenBucket questions{2, 20};  // for its directive
};

// And of one job.
struct Reporters {
  std::map<Replica, Reporter> ofReplica;
  // By each one's reviewedToken. Reading the claims again would cost more than reading the report.
  std::map<std::string, kube::TokenClaims> claims;
  // Spent on each review, and given back only for a token that proves valid and new. However many pods a job has, this
  // bounds both its reviews in flight and the rate of its useless ones.
  TokenBucket reviews{1, 100};
};

}  // namespace trainingjob
