#include "supervisor/output/metric_recorder.h"

#include <cmath>

#include "protocol/report.h"
#include "supervisor/output/vocabulary.h"

namespace trainingjob::output {
namespace {

constexpr std::string_view kLoss = "loss";

bool isPlainLoss(const Metric& metric) { return !metric.ofValidation && metric.name == kLoss; }

}  // namespace

Numbers MetricRecorder::record(const Reading& reading, std::map<std::string, double>& metrics) {
  sawPlainLoss_ = sawPlainLoss_ || std::ranges::any_of(reading.metrics, isPlainLoss);
  bool needsLoss = !sawPlainLoss_;
  Numbers numbers;
  for (const Metric& metric : reading.metrics) {
    name_ = metric.ofValidation ? "val_" : "";
    name_ += metric.name;
    std::ranges::replace(name_, ' ', '_');
    const bool isTrainingLoss =
        !sawPlainLoss_ && !metric.ofValidation && isLoss(metric.name) && !isValidationMetric(metric.name);
    if (needsLoss && isTrainingLoss && isMainLoss(metric.name)) {
      name_ = kLoss;
      needsLoss = false;
      sawMainLoss_ = true;
    } else if (isTrainingLoss && !sawMainLoss_ &&
               (standIn_.empty() ? std::isfinite(metric.value) : standIn_ == name_)) {
      standIn_ = name_;
      numbers.loss = metrics["loss"] = metric.value;
    }
    if (name_ == kLoss) numbers.loss = metric.value;
    if (isGradientNorm(name_)) numbers.gradientNorm = metric.value;
    if (const auto known = metrics.find(name_); known != metrics.end()) {
      known->second = metric.value;
    } else if (name_ == kLoss || metrics.size() - metrics.count("loss") < kMaxMetrics - 1) {
      metrics.emplace(name_, metric.value);  // one place is always left for the loss
    }
  }
  return numbers;
}

}  // namespace trainingjob::output
