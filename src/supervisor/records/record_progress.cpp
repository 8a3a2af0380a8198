#include "supervisor/records/record_progress.h"

#include "protocol/report.h"

namespace trainingjob::records {

void RecordProgress::add(output::Reading entry, bool ofValidation) {
  if (entry.metrics.empty()) return;
  const std::string_view name = entry.metrics.front().name;
  // Transformers ends with the mean of the whole run.
  if (name == "train/train_loss" && progress_.metrics.contains("train/train_runtime")) return;
  for (output::Metric& metric : entry.metrics) metric.ofValidation |= ofValidation;
  Numbers numbers = metrics_.record(entry, progress_.metrics);
  // An event file gives each number by itself, and only the loss is sure to be among them at every step.
  if (!numbers.loss) gradientNorm_ = numbers.gradientNorm ? numbers.gradientNorm : gradientNorm_;
  if (!numbers.gradientNorm && numbers.loss == 0.0) numbers.gradientNorm = gradientNorm_;
  if (numbers.loss) progress_.numbers.note(entry.step ? Step(entry.step->done) : std::nullopt, numbers);
  // A thread that records the machine's load goes on through a hang.
  if (entry.hasTrainingLoss || entry.hasValidationMetric || ofValidation) ++progress_.moves;
  const auto& count = entry.step ? entry.step : entry.epoch;
  const bool hasLoss = entry.hasTrainingLoss && !ofValidation;
  // Other numbers may be plotted against epochs or samples.
  if (!count || ofValidation || (!hasLoss && (sawLoss_ || entry.hasValidationMetric))) return;
  const bool isFirstLoss = hasLoss && !std::exchange(sawLoss_, true);
  const bool wentBack = hasLoss && name == leader_ && count->done < progress_.step;
  if (count->done <= progress_.step && !isFirstLoss && !wentBack) return;
  leader_ = name;
  progress_.trail.note(progress_.step, count->done);
  ++progress_.moves;
  progress_.step = count->done;
  ++progress_.steps;
}

ParsedProgress combine(const ParsedProgress& printed, const ParsedProgress& recorded) {
  ParsedProgress both = printed;
  both.moves += recorded.moves;
  both.steps += recorded.steps;
  if (!printed.numbers.hasReadings()) both.numbers = recorded.numbers;
  const bool recordsLead = recorded.step > printed.step && (!printed.step || recorded.metrics.contains("loss"));
  if (recordsLead) {
    both.step = recorded.step;
    both.trail = recorded.trail;
  }
  // Far behind, the output counts something coarser, such as epochs.
  if (both.totalSteps < both.step || both.step.value_or(0) > 2 * printed.step.value_or(0) + 1) both.totalSteps.reset();
  for (const auto& [name, value] : recorded.metrics) {
    const bool isKnown = both.metrics.contains(name);
    if (isKnown ? recordsLead : both.metrics.size() < kMaxMetrics) both.metrics[name] = value;
  }
  return both;
}

}  // namespace trainingjob::records
