#include "supervisor/output/step_tracker.h"

#include <algorithm>
#include <cstdlib>

namespace trainingjob::output {

Effect StepTracker::onTqdmBar(const Reading& bar, bool belowAnotherBar) {
  if (bar.isLightning) firstEpoch_ = 0;
  const Effect effect = bars_.update(bar, {*bar.step, fromZero(bar.epoch), heading_, false}, belowAnotherBar);
  if (effect == Effect::None) return effect;
  if (effect == Effect::Shown && source_ != Source::None) return effect;
  logStepsSinceBar_ = 0;
  if (source_ == Source::Log) {
    const Count shown = *bars_.overall();
    // A bar that keeps pace with the log counts the same steps.
    if (std::abs(shown.done - log_.overall().done) <= 1 && shown.done > 2) totalFromBar_ = shown.total;
    if (bars_.surelyTraining() && !logHasLoss_) source_ = Source::Bar;
  }
  // A bar between the lines of epochs is as likely to be their validation.
  if (source_ == Source::Epochs && !bars_.surelyTraining()) return Effect::None;
  return offer(Source::Bar, effect == Effect::Advanced);
}

Effect StepTracker::onKerasBar(const Reading& bar, bool endsInNewline) {
  auto epoch = kerasEpoch_.claim(bar, endsInNewline);
  if (!epoch) return Effect::None;
  epoch->done = std::max<std::int64_t>(epoch->done - 1, 0);
  return offer(Source::Keras, keras_.update({*bar.step, epoch, std::nullopt, epoch->done != keras_.epoch()}));
}

Effect StepTracker::onLogLine(const Reading& line) {
  if (line.hasValidationMetric && !line.hasTrainingLoss) {
    bars_.noteValidation();
    return Effect::Shown;
  }
  if (line.subject == Subject::SideWork) return Effect::None;
  if (line.isSummary) return Effect::Shown;
  if (line.step) return onStepLine(line);
  if (line.hasTrainingLoss && bars_.noteTrainingLoss()) return offer(Source::Bar, true);
  return onEpochLine(line);
}

Effect StepTracker::onCustomMatch(const Reading& match) {
  return offer(Source::Custom, custom_.update({*match.step, std::nullopt, std::nullopt, false}));
}

std::optional<Count> StepTracker::overall() const {
  switch (source_) {
    case Source::None: return std::nullopt;
    case Source::Epochs: return epochs_;
    case Source::Bar: return bars_.overall();
    case Source::Keras: return keras_.overall();
    case Source::Custom: return custom_.overall();
    case Source::Log: break;
  }
  if (!log_.knowsOverall()) return std::nullopt;
  Count count = log_.overall();
  if (count.total == 0 && count.done <= totalFromBar_) count.total = totalFromBar_;
  return count;
}

std::optional<Count> StepTracker::fromZero(std::optional<Count> epoch) {
  if (!epoch) return std::nullopt;
  if (epoch->done == 0) firstEpoch_ = 0;
  return Count{epoch->done - firstEpoch_, epoch->total};
}

Effect StepTracker::onStepLine(const Reading& line) {
  // Once a counter has come with a loss, one of another length without a loss is something else.
  if (logHasLoss_ && !line.hasTrainingLoss && line.step->total != 0 && line.step->total != log_.count().total) {
    return Effect::None;
  }
  // Libraries tag their own messages with a step, which may be long past.
  const bool isBare = line.metrics.empty() && line.step->total == 0 && !line.epoch;
  if (isBare && logHasMetrics_ && line.step->done < log_.count().done) return Effect::None;
  logHasMetrics_ |= !line.metrics.empty();
  if (line.hasTrainingLoss && !logHasLoss_) {
    if (line.step->total != log_.count().total || line.step->done < log_.count().done) log_ = {};
    logHasLoss_ = true;
  }
  Tick tick{*line.step, std::nullopt, std::nullopt, false};
  if (!line.stepIsGlobal && !line.epochsDone) {
    tick.epoch = fromZero(line.epoch);
    tick.heading = heading_;
    // Unlike a bar, a log does not repeat a count under the next epoch's number.
    tick.reopened = tick.epoch && tick.epoch->done > log_.epoch() && tick.count.done == log_.count().done;
  }
  const bool advanced = log_.update(tick) && (line.step->done > 0 || !line.metrics.empty());
  if (source_ == Source::Bar) {
    // A bar knows its total and is drawn more often, so it keeps the step until the log outruns it.
    if (advanced) ++logStepsSinceBar_;
    const bool outrun = logStepsSinceBar_ > 1 && (line.hasTrainingLoss || !bars_.surelyTraining());
    if (!outrun && (bars_.underWay() || bars_.surelyTraining())) {
      if (line.hasTrainingLoss) bars_.noteTrainingLoss();
      return Effect::Shown;
    }
  }
  return offer(Source::Log, advanced);
}

Effect StepTracker::onEpochLine(const Reading& line) {
  if (line.metrics.empty()) {
    if (line.epoch) heading_ = fromZero(line.epoch);
    if (line.epoch && line.epoch->total > 0) kerasEpoch_.begin(*line.epoch);
    return Effect::None;
  }
  const auto epoch = line.epoch || line.epochsDone || !line.hasTrainingLoss ? fromZero(line.epoch) : heading_;
  if (!epoch && !line.epochsDone) return line.hasTrainingLoss ? Effect::Shown : Effect::None;
  const double done = epoch ? static_cast<double>(epoch->done + 1) : *line.epochsDone;
  // Transformers without its bar gives fractions of epochs: an advance, but no step.
  const bool countsFractions = line.epochsDone || (epochsDone_ > 0 && !epochs_);
  const double shown = countsFractions && line.epoch ? static_cast<double>(line.epoch->done) : done;
  if (source_ > Source::Epochs || !(shown > epochsDone_)) return Effect::Shown;
  epochsDone_ = shown;
  epochs_.reset();
  if (!countsFractions) epochs_ = Count{static_cast<std::int64_t>(shown), epoch->total};
  return offer(Source::Epochs, true);
}

Effect StepTracker::offer(Source source, bool advanced) {
  source_ = std::max(source_, source);
  return source_ == source && advanced ? Effect::Advanced : Effect::Shown;
}

}  // namespace trainingjob::output
