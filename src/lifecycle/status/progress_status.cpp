#include "lifecycle/status/progress_status.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace trainingjob {
namespace {

constexpr double kLongestEstimate = 1e9;

std::string formatMetric(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  return fmt::format("{:.6g}", value);
}

std::string summaryOf(const ProgressStatus& progress) {
  std::string summary;
  if (progress.percent) summary += fmt::format(" {}%", *progress.percent);
  if (progress.step) summary += fmt::format(" step {}", *progress.step);
  if (const auto loss = findLoss(progress.metrics); loss != progress.metrics.end()) summary += " loss " + loss->second;
  if (progress.lostSteps) summary += fmt::format(" (lost {} steps)", *progress.lostSteps);
  return summary.erase(0, 1);
}

void copySteps(const Progress& progress, ProgressStatus& shown) {
  if (progress.step()) shown.step = progress.step();
  // A script may give its total once, but a supervisor gives it with each step for as long as it believes it.
  if (progress.totalSteps() || progress.stepInferred()) shown.totalSteps = progress.totalSteps();
  if (progress.lastMove()) shown.lastProgressTime = wholeSeconds(*progress.lastMove());
  shown.highestStep = std::max(shown.highestStep, progress.highestStep());
  shown.longestPause = std::max(shown.longestPause, std::chrono::floor<Seconds>(progress.longestPause()));
  if (!shown.step || shown.totalSteps <= 0) {
    shown.percent.reset();
    shown.remaining.reset();
    return;
  }

  const std::int64_t done = std::min(*shown.step, *shown.totalSteps);
  shown.percent = static_cast<int>(100 * done / *shown.totalSteps);
  if (const auto rate = progress.stepsPerSecond(progress.lastMove().value_or(Time())); rate > 0) {
    const double left = static_cast<double>(*shown.totalSteps - done) / *rate;
    shown.remaining = Seconds(std::lround(std::min(left, kLongestEstimate)));
  }
}

}  // namespace

void copyProgress(const Progress& progress, Status& status) {
  if (progress.attempt() != status.attempt) return;
  copySteps(progress, status.progress);
  status.progress.lossCurve.add(progress.lossCurve());
  auto& metrics = status.progress.metrics;
  for (const auto& [name, reading] : progress.metrics()) metrics[name] = formatMetric(reading.value);
  // Names from earlier attempts make room for this one's.
  std::erase_if(metrics, [&](const auto& entry) {
    return metrics.size() > kMaxMetrics && !progress.metrics().contains(entry.first);
  });
  status.progressSummary = summaryOf(status.progress);
}

}  // namespace trainingjob
