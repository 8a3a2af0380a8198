#pragma once

#include <map>
#include <string>

#include "progress/number_watch.h"
#include "supervisor/output/reading.h"

namespace trainingjob::output {

// Keeps the latest value of up to 32 metrics, with the main loss under the name "loss".
class MetricRecorder {
 public:
  // Returns what this reading says of the health of training.
  Numbers record(const Reading& reading, std::map<std::string, double>& metrics);

 private:
  std::string name_;  // kept for its capacity
  bool sawPlainLoss_ = false;
  bool sawMainLoss_ = false;
  std::string standIn_;  // the first other loss, which is shown as "loss" too while there is no main one
};

}  // namespace trainingjob::output
