#pragma once

#include "supervisor/output/metric_recorder.h"
#include "supervisor/output/output_parser.h"

// The files in which frameworks record their metrics: TensorBoard's events and CSV logs.
namespace trainingjob::records {

// Joins the entries of all such files into one step and one set of metrics.
class RecordProgress {
 public:
  // `ofValidation` says that the whole file is, as Keras has one.
  void add(output::Reading entry, bool ofValidation);
  const ParsedProgress& progress() const { return progress_; }

 private:
  output::MetricRecorder metrics_;
  bool sawLoss_ = false;
  std::optional<double> gradientNorm_;
  std::string leader_;  // the metric that gave the step, and alone may take it back, as after a resume
  ParsedProgress progress_;
};

// What the job shows: the output's step, unless the records have come further.
ParsedProgress combine(const ParsedProgress& printed, const ParsedProgress& recorded);

}  // namespace trainingjob::records
