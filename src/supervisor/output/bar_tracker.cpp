#include "supervisor/output/bar_tracker.h"

#include <utility>

#include "supervisor/output/scanning.h"

namespace trainingjob::output {

Effect BarTracker::update(const Reading& bar, Tick tick, bool belowAnotherBar) {
  candidate_.reset();
  if (bar.subject == Subject::SideWork) return Effect::None;
  if (bar.isFirstDraw) return open(bar, tick);

  const Count count = tick.count;
  const bool sameLength = count.total == outerCount().total;
  // A nested bar's last drawings come with no move of the cursor before them.
  const bool redrawsNested = lastNested_ && count.total == lastNested_->total &&
                             (sameLength ? count == *lastNested_ && count.done > outerCount().done + 1 : underWay());
  if (overall() && (belowAnotherBar || redrawsNested)) {
    lastNested_ = belowAnotherBar || !sameLength ? std::optional(count) : std::nullopt;
    reopened_ = false;
    return updateInner(bar);
  }

  if (bar.subject == Subject::Unknown && !(confirmed_ && sameLength)) {
    candidate_ = count;
    return Effect::None;
  }
  if (!sameLength && overall()) {
    if (!replacesMain(bar, tick)) {
      if (bar.subject != Subject::Training) candidate_ = count;
      return Effect::None;
    }
    if (!confirmed_ || !main_.started()) *this = {};
    reopened_ = true;
  } else if (!confirmed_ && bar.subject == Subject::Training && !tick.epoch && main_.count().finished() && reopened_) {
    *this = {};  // the first pass over the data was not training
  }
  return updateMain(bar, tick);
}

Effect BarTracker::open(const Reading& bar, const Tick& tick) {
  if (main_.started() || bar.subject == Subject::Unknown) {
    reopened_ = reopened_ || tick.count.total == outerCount().total;
    return Effect::None;
  }
  // A second bar may turn out to be nested in the first.
  if (opened_ && opened_->total != 0 && opened_->total != tick.count.total) return Effect::None;
  opened_ = tick.count;
  openedPerEpoch_ = tick.epoch || tick.heading;
  countsEpochs_ = bar.namesEpochs && !tick.epoch;
  return Effect::Shown;
}

bool BarTracker::replacesMain(const Reading& bar, const Tick& tick) const {
  if (!main_.started()) return true;
  if (bar.subject == Subject::Training) return !confirmed_ || !tick.epoch || tick.epoch->done != main_.epoch();
  // With nothing else to go by, training is the longer of two loops.
  return !confirmed_ && !main_.epoch() && tick.count.total > main_.count().total &&
         (main_.count().finished() || main_.count().total == 0);
}

Effect BarTracker::updateMain(const Reading& bar, Tick tick) {
  if (bar.subject == Subject::Training) confirmed_ = true;
  if (bar.namesEpochs && !tick.epoch) countsEpochs_ = true;
  if (countsEpochs_) tick.heading.reset();
  tick.reopened = std::exchange(reopened_, false);
  const bool resumedAtThisCount = !main_.started() && opened_ && opened_->done == tick.count.done;
  if (!main_.update(tick) || resumedAtThisCount) return Effect::Shown;
  // An outer bar that advances by itself counts steps, and what ran inside it was an evaluation.
  if (!innerConfirmed_ && tick.count.done > innerEpoch_ + 1) inner_.reset();
  return inner_ && inner_->finished() && tick.count.done == innerEpoch_ + 1 ? Effect::Shown : Effect::Advanced;
}

Effect BarTracker::updateInner(const Reading& bar) {
  const Count count = *bar.step;
  const bool training = bar.subject == Subject::Training;
  const std::int64_t epoch = outerCount().done;
  if (count.total == 0 || (innerConfirmed_ && !training)) return Effect::None;
  if (inner_ && count.total != inner_->total && (innerConfirmed_ || !training)) return Effect::None;
  if (!inner_ && !training && !countsEpochs_ && (main_.started() || bar.subject == Subject::Unknown)) {
    return Effect::None;
  }
  if (inner_ && count.total == inner_->total && epoch == innerEpoch_ && count.done <= inner_->done)
    return Effect::Shown;
  inner_ = count;
  innerEpoch_ = epoch;
  innerConfirmed_ = training;
  return Effect::Advanced;
}

bool BarTracker::noteTrainingLoss() {
  const auto candidate = std::exchange(candidate_, std::nullopt);
  const bool replaces = candidate && !candidate->finished() && !(confirmed_ && underWay());
  if (replaces) {
    *this = {};
    main_.update({*candidate, std::nullopt, std::nullopt, false});
  }
  if (main_.started()) confirmed_ = true;
  return replaces;
}

void BarTracker::noteValidation() {
  if (!innerConfirmed_ && !countsEpochs_ && !main_.started()) inner_.reset();
}

std::optional<Count> BarTracker::overall() const {
  if (inner_) {
    const Count epochs = outerCount();
    const std::int64_t length = inner_->total;
    const std::int64_t done = cappedProduct(innerEpoch_, length) + inner_->done;
    return Count{std::max(done, cappedProduct(epochs.done, length)), cappedProduct(epochs.total, length)};
  }
  if (main_.started()) return main_.overall();
  if (opened_ && openedPerEpoch_) return Count{opened_->done, 0};
  return opened_;
}

}  // namespace trainingjob::output
