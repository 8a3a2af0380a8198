#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "api/divergence.h"

namespace trainingjob {

bool isGradientNorm(std::string_view metricName);

// What one line or one report says of the health of training.
struct Numbers {
  std::optional<double> loss;
  std::optional<double> gradientNorm;
  bool mayBeStale = false;  // as in a bar, which is drawn again with the numbers that it had

  // Transformers logs the mean of the finite losses, which is 0 when there were none.
  bool hidesLostLoss() const;
};

// Follows the loss and the gradient's norm of one attempt. It has no clock, so its owner dates the finite readings.
class NumberWatch {
 public:
  void note(Step step, const Numbers& numbers);

  // Empty while the last reading was finite. Its attempt and its time are not filled in.
  const std::optional<Divergence>& divergence() const { return divergence_; }
  std::uint64_t finiteReadings() const { return finiteReadings_; }
  bool hasReadings() const { return finiteReadings_ > 0 || divergence_; }

 private:
  std::optional<Divergence> divergence_;
  std::uint64_t finiteReadings_ = 0;
  Step lastFiniteStep_;
  std::optional<double> lastLoss_;
  std::int64_t notes_ = 0;
  std::int64_t readAt_ = 0;
  std::int64_t lostAt_ = 0;
  std::int64_t stepsPerReading_ = 0;
};

}  // namespace trainingjob
