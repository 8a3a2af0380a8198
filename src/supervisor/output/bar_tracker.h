#pragma once

#include <cstdint>
#include <optional>

#include "supervisor/output/reading.h"
#include "supervisor/output/step_counter.h"

namespace trainingjob::output {

enum class Effect {
  None,      // it was not about training
  Shown,     // it was, and showed nothing new
  Advanced,  // training went on
};

// Picks the training bar out of all tqdm bars, and follows it.
class BarTracker {
 public:
  Effect update(const Reading& bar, Tick tick, bool belowAnotherBar);
  // A loss was printed, so a bar that is under way is the training bar. Returns whether that changed the bar.
  bool noteTrainingLoss();
  // Validation results were printed.
  void noteValidation();

  std::optional<Count> overall() const;
  bool surelyTraining() const { return confirmed_; }
  bool underWay() const { return overall() && !outerCount().finished(); }

 private:
  Count outerCount() const { return main_.started() ? main_.count() : opened_.value_or(Count{}); }
  Effect open(const Reading& bar, const Tick& tick);
  Effect updateInner(const Reading& bar);
  Effect updateMain(const Reading& bar, Tick tick);
  bool replacesMain(const Reading& bar, const Tick& tick) const;

  StepCounter main_;
  std::optional<Count> opened_;     // the main bar before its first update
  std::optional<Count> candidate_;  // the last bar drawn, if only a loss could show that it is training
  std::optional<Count> inner_;      // the batches of an epoch, when the main bar counts epochs
  std::optional<Count> lastNested_;
  std::int64_t innerEpoch_ = 0;
  bool confirmed_ = false;
  bool innerConfirmed_ = false;
  bool countsEpochs_ = false;
  bool reopened_ = false;
  bool openedPerEpoch_ = false;
};

}  // namespace trainingjob::output
