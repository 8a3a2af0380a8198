#include "server/controller_metrics.h"

#include <prometheus/text_serializer.h>

namespace trainingjob {

ControllerMetrics::ControllerMetrics()
    : apiRequests_(prometheus::BuildCounter()
                       .Name("trainingjob_controller_api_requests_total")
                       .Help("Requests to the API server, but for watches and the lease. Code 0 means no answer.")
                       .Register(registry_)),
      reports_(prometheus::BuildCounter()
                   .Name("trainingjob_controller_reports_total")
                   .Help("Reports received, by the status of the answer.")
                   .Register(registry_)),
      reconcileSeconds_(prometheus::BuildHistogram()
                            .Name("trainingjob_controller_reconcile_seconds")
                            .Help("Time spent on one look at one job.")
                            .Register(registry_)
                            .Add({}, prometheus::Histogram::BucketBoundaries{1e-4, 1e-3, 0.01, 0.1, 1})),
      leader_(prometheus::BuildGauge()
                  .Name("trainingjob_controller_leader")
                  .Help("1 on the replica that holds the lease.")
                  .Register(registry_)
                  .Add({})),
      queueDepth_(prometheus::BuildGauge()
                      .Name("trainingjob_controller_queue_depth")
                      .Help("Jobs waiting to be looked at.")
                      .Register(registry_)
                      .Add({})) {}

void ControllerMetrics::countApiRequest(const std::string& method, int status) {
  apiRequests_.Add({{"method", method}, {"code", std::to_string(status)}}).Increment();
}

void ControllerMetrics::countReport(int status) { reports_.Add({{"code", std::to_string(status)}}).Increment(); }

std::string ControllerMetrics::render(bool leading, std::size_t queueDepth,
                                      std::vector<prometheus::MetricFamily> jobs) {
  leader_.Set(leading ? 1 : 0);
  queueDepth_.Set(static_cast<double>(queueDepth));
  const auto own = registry_.Collect();
  jobs.insert(jobs.begin(), own.begin(), own.end());
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(jobs);
}

}  // namespace trainingjob
