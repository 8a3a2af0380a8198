#pragma once

#include <optional>

#include "api/checkpoint.h"

namespace trainingjob {

// A stretch of one attempt in which the loss or the gradient's norm has been NaN or infinite, up to its last reading.
struct Divergence {
  FIELD(int, attempt) = 0;
  FIELD(Step, step);            // of its first reading
  FIELD(Step, lastFiniteStep);  // of the reading before that
  FIELD(Time, lastFiniteTime);
  FIELD(int, readings) = 0;
  FIELD(std::int64_t, steps) = 0;   // from the first reading to the last
  FIELD(bool, lossIsLost) = false;  // or else only the norm is, as while fp16 scaling overflows

  // Whether it would count if the attempt ended now. One reading may be a batch that the script skips.
  bool taintsSaves() const { return lasts() || (lossIsLost && readings >= 2); }
  // Whether no skipped batches and no search for a loss scale can explain it.
  bool lasts() const { return readings >= 3 && steps >= (lossIsLost ? 20 : 100); }

  bool operator==(const Divergence&) const = default;
};

}  // namespace trainingjob
