#pragma once

#include <re2/re2.h>

#include <string_view>
#include <vector>

#include "base/pattern.h"
#include "supervisor/output/reading.h"

namespace trainingjob::output {

// Reads the groups `step` and `totalSteps` (or `total`), and any other named group as a metric.
class CustomPattern {
 public:
  explicit CustomPattern(Pattern pattern);

  // The reading must be clear. False if the line does not match.
  bool read(std::string_view line, Reading& reading);

 private:
  Pattern pattern_;
  std::vector<re2::StringPiece> groups_;
  std::int64_t total_ = 0;
};

}  // namespace trainingjob::output
