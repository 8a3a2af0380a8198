#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <string>
#include <vector>

namespace trainingjob {

// How the controller itself is doing.
class ControllerMetrics {
 public:
  ControllerMetrics();

  void countApiRequest(const std::string& method, int status);
  void countReport(int status);
  void observeReconcile(double seconds) { reconcileSeconds_.Observe(seconds); }

  // The text of /metrics: these, then the jobs'.
  std::string render(bool leading, std::size_t queueDepth, std::vector<prometheus::MetricFamily> jobs);

 private:
  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& apiRequests_;
  prometheus::Family<prometheus::Counter>& reports_;
  prometheus::Histogram& reconcileSeconds_;
  prometheus::Gauge& leader_;
  prometheus::Gauge& queueDepth_;
};

}  // namespace trainingjob
