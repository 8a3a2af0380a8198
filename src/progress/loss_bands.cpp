#include "progress/loss_bands.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace trainingjob {
namespace {

constexpr int kReadingsForARange = 8;

LossBand joined(const LossBand& one, const LossBand& other) {
  if (one.readings == 0) return other;
  return {std::max(one.lastStep, other.lastStep), one.readings + other.readings, std::min(one.low, other.low),
          std::max(one.high, other.high)};
}

}  // namespace

void LossTrail::note(std::int64_t step, double loss) {
  // A report repeats the last loss while a bar counts on.
  if (!std::isfinite(loss) || std::exchange(last_, loss) == loss || (!bands_.empty() && step <= bands_.back().lastStep))
    return;
  const LossBand reading{step, 1, loss, loss};
  if (first_.size() < kFirstReadings) first_.push_back(reading);
  if (bands_.size() == kMaxBands && bands_.back().readings >= readingsInABand_) {
    for (std::size_t i = 0; i < kMaxBands / 2; ++i) bands_[i] = joined(bands_[2 * i], bands_[2 * i + 1]);
    bands_.resize(kMaxBands / 2);
    readingsInABand_ *= 2;
  }
  if (bands_.empty() || bands_.back().readings >= readingsInABand_) bands_.emplace_back();
  bands_.back() = joined(bands_.back(), reading);
}

bool LossComparison::isFarOff() const {
  return redone.low > earlier.high + (earlier.high - earlier.low) + std::abs(earlier.high) / 2;
}

std::optional<LossComparison> compareLosses(const std::vector<LossBand>& earlier, const LossTrail& resumed) {
  const auto& first = resumed.first();
  if (first.size() < LossTrail::kFirstReadings) return std::nullopt;
  LossComparison result{.redone = std::accumulate(first.begin(), first.end(), LossBand(), joined)};
  auto from = std::ranges::lower_bound(earlier, first.front().lastStep, {}, &LossBand::lastStep);
  if (from == earlier.end()) return std::nullopt;
  auto to = from;
  while (to != earlier.end() && result.earlier.lastStep < result.redone.lastStep)
    result.earlier = joined(result.earlier, *to++);
  // Earlier losses are mostly higher, so they are the safer ones to add.
  while (result.earlier.readings < kReadingsForARange && (from != earlier.begin() || to != earlier.end()))
    result.earlier = joined(result.earlier, from != earlier.begin() ? *--from : *to++);
  return result.earlier.readings >= kReadingsForARange ? std::optional(result) : std::nullopt;
}

}  // namespace trainingjob
