#pragma once

#include <vector>

#include "api/records.h"

// Tells whether a resumed attempt's loss is far from what the attempt before it had at the same steps. Pure.
namespace trainingjob {

// One attempt's losses: the first few as they came, and all of them in a bounded number of bands.
class LossTrail {
 public:
  static constexpr std::size_t kFirstReadings = 4;
  static constexpr std::size_t kMaxBands = 32;

  void note(std::int64_t step, double loss);

  const std::vector<LossBand>& first() const { return first_; }
  const std::vector<LossBand>& bands() const { return bands_; }

 private:
  std::vector<LossBand> first_;
  std::vector<LossBand> bands_;
  int readingsInABand_ = 1;
  double last_ = 0;
};

struct LossComparison {
  LossBand earlier;
  LossBand redone;

  // Dropout, another order of the data and a running mean that starts afresh all stay within this.
  bool isFarOff() const;
};

// Empty unless the first readings are all there, and begin at a step of which enough was read before.
std::optional<LossComparison> compareLosses(const std::vector<LossBand>& earlier, const LossTrail& resumed);

}  // namespace trainingjob
