#include "supervisor/output/step_counter.h"

#include <utility>

#include "supervisor/output/scanning.h"

namespace trainingjob::output {
namespace {

std::int64_t epochsLeftAt(Count epoch) { return std::max<std::int64_t>(epoch.total - epoch.done, 0); }

}  // namespace

bool StepCounter::update(const Tick& tick) {
  if (!started_) {
    start(tick);
    return true;
  }
  const std::int64_t done = tick.count.done;
  const bool numbered = tick.epoch && epoch_;
  const std::int64_t epochsPassed = numbered ? tick.epoch->done - *epoch_ : 0;
  // A small drop is another rank that lags behind.
  const bool fellFar = done * 2 < count_.done && count_.done > 2;

  if (epochsPassed > 0) {
    if (tick.reopened || done < count_.done || count_.finished() || (hasRestarted_ && done != count_.done)) {
      restart(epochsPassed);
    } else if (done == count_.done) {
      return false;
    } else {
      earlierSteps_ = epochsMissed_ = 0;  // it runs on through the epochs
      span_ = Span::WholeRun;
    }
  } else if (epochsPassed < 0) {
    if (epochsPassed == -1 && !tick.reopened && done >= count_.done) return false;
    restart(1);  // a second run in the same process
  } else if (!numbered && (fellFar || (tick.reopened && count_.finished()))) {
    restart(1);
  } else if (done <= count_.done) {
    if (done == count_.done && count_.total == 0) count_.total = tick.count.total;
    return false;
  }

  if (const auto first = std::exchange(firstCount_, std::nullopt)) beganItsEpoch_ = *first <= done - *first;
  count_ = {done, tick.count.total > 0 ? tick.count.total : count_.total};
  if (tick.epoch) {
    epoch_ = tick.epoch->done;
    epochsLeft_ = epochsLeftAt(*tick.epoch);
  }
  return true;
}

Count StepCounter::overall() const {
  Count overall{earlierSteps_ + count_.done, 0};
  if (span_ == Span::WholeRun) {
    overall.total = count_.total;
  } else if (epochsLeft_ > 0 && count_.total > 0) {
    overall.total = earlierSteps_ + cappedProduct(epochsLeft_, count_.total);
  }
  if (overall.total < overall.done) overall.total = 0;
  return overall;
}

void StepCounter::start(const Tick& tick) {
  started_ = true;
  count_ = tick.count;
  if (tick.epoch) epoch_ = tick.epoch->done;
  if (const auto epoch = tick.epoch ? tick.epoch : tick.heading) {
    span_ = Span::OneEpoch;
    earlierSteps_ = cappedProduct(epoch->done, count_.total);
    epochsLeft_ = epochsLeftAt(*epoch);
    if (count_.total == 0) epochsMissed_ = epoch->done;
    firstCount_ = count_.done;
    beganItsEpoch_ = true;
  }
}

void StepCounter::restart(std::int64_t rounds) {
  earlierSteps_ = std::min(
      earlierSteps_ + cappedProduct(rounds + std::exchange(epochsMissed_, 0), std::max(count_.total, count_.done)),
      kMaxCount);
  epochsLeft_ = std::max<std::int64_t>(epochsLeft_ - rounds, 0);
  span_ = Span::OneEpoch;
  hasRestarted_ = true;
}

}  // namespace trainingjob::output
