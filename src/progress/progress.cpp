#include "progress/progress.h"

#include <algorithm>

#include "progress/checkpoints.h"

namespace trainingjob {
namespace {

constexpr Duration kSourceExpiry = 60s;
constexpr Duration kSampleSpacing = 10s;
constexpr std::size_t kMaxSamples = 20;

template <class Value>
bool yieldsTo(const Progress::Reading<Value>& reading, Replica source, Time now) {
  return source <= reading.source || (source.role != Role::Evaluator && now - reading.time > kSourceExpiry);
}

}  // namespace

void Progress::record(Replica source, const Report& report, Time now) {
  for (const auto& [name, value] : report.metrics) {
    const auto known = metrics_.find(name);
    const bool accepted = known != metrics_.end() ? yieldsTo(known->second, source, now)
                                                  : metrics_.size() < kMaxMetrics || name == "loss";
    if (!accepted) continue;
    if (known == metrics_.end() && metrics_.size() == kMaxMetrics) metrics_.erase(std::prev(metrics_.end()));
    metrics_[name] = {value, source, now};
  }
  if (source.role == Role::Evaluator) return;

  if (!step_ || yieldsTo(*step_, source, now)) {
    if (report.step) recordStep(source, *report.step, now);
    if (report.totalSteps > 0) totalSteps_ = report.totalSteps;
  }
  if (const auto& saved = report.checkpoint) {
    recordCheckpoint({saved->path, saved->step ? saved->step : report.step ? report.step : step(), attempt_, now});
  }
}

void Progress::recordStep(Replica source, std::int64_t step, Time now) {
  const bool changed = !step_ || step != step_->value;
  if (step_ && (step < step_->value || source != step_->source)) samples_.clear();
  advanced_ |= step_ && source == step_->source && step > step_->value;
  step_ = {step, source, now};
  if (!changed) return;
  lastMove_ = now;
  highestStep_ = std::max(highestStep_.value_or(step), step);

  // The last sample is always the latest report; the others are spaced out.
  if (samples_.size() > 1 && samples_.back().time - samples_[samples_.size() - 2].time < kSampleSpacing) {
    samples_.pop_back();
  }
  samples_.push_back({now, step});
  if (samples_.size() > kMaxSamples) samples_.pop_front();
}

void Progress::recordCheckpoint(const Checkpoint& checkpoint) {
  if (!checkpoints_.empty() && !supersedes(checkpoint, checkpoints_.back())) return;
  checkpoints_.push_back(checkpoint);
  if (checkpoints_.size() > 2) checkpoints_.erase(checkpoints_.begin());
  lastMove_ = checkpoint.time;
}

std::optional<double> Progress::stepsPerSecond() const {
  if (samples_.empty() || samples_.back().time <= samples_.front().time) return std::nullopt;
  return static_cast<double>(samples_.back().step - samples_.front().step) /
         toSeconds(samples_.back().time - samples_.front().time);
}

}  // namespace trainingjob
