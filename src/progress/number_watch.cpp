#include "progress/number_watch.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace trainingjob {

bool isGradientNorm(std::string_view metricName) {
  constexpr std::array<std::string_view, 7> kSpellings{"grad_norm", "grad-norm",     "gradnorm",        "gnorm",
                                                       "GradNorm",  "gradient_norm", "global_grad_norm"};
  return std::ranges::count(kSpellings, metricName.substr(metricName.rfind('/') + 1)) > 0;
}

bool Numbers::hidesLostLoss() const { return loss == 0.0 && gradientNorm && !std::isfinite(*gradientNorm); }

void NumberWatch::note(Step step, const Numbers& numbers) {
  if (!numbers.loss && !numbers.gradientNorm) return;
  const std::int64_t position = step.value_or(++notes_);
  // In some kinds of training the loss is always 0.
  const bool isHidden = numbers.hidesLostLoss() && lastLoss_ != 0.0;
  const bool lossIsLost = isHidden || !std::isfinite(numbers.loss.value_or(0));
  // A running mean stays NaN after one skipped batch, while the gradient shows that the model is sound.
  const bool isFinite = numbers.gradientNorm.value_or(0) != 0 ? std::isfinite(*numbers.gradientNorm) : !lossIsLost;
  const bool isRepeat =
      isFinite ? !divergence_ && numbers.loss == lastLoss_ : divergence_ && position - readAt_ < stepsPerReading_;
  if (numbers.mayBeStale && isRepeat) return;
  const std::int64_t gap = position - std::exchange(readAt_, position);
  if (!divergence_ && hasReadings()) stepsPerReading_ = std::max(gap, stepsPerReading_ / 2);
  if (isFinite) {
    divergence_.reset();
    lastFiniteStep_ = step;
    lastLoss_ = numbers.loss;
    ++finiteReadings_;
    return;
  }
  if (!divergence_) {
    divergence_ = {.step = step, .lastFiniteStep = lastFiniteStep_};
    lostAt_ = position;
  } else if (gap == 0) {
    // Each rank may log the same step.
    --divergence_->readings;
  }
  // No sound run has a mean of 0 over a whole stretch of steps, so one such line counts double.
  divergence_->readings += isHidden && divergence_->readings == 0 && gap > 1 ? 2 : 1;
  divergence_->steps = position - lostAt_;
  divergence_->lossIsLost |= lossIsLost;
}

}  // namespace trainingjob
