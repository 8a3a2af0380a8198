#include "controller/report_forwarder.h"

#include "kube/http_transport.h"

namespace trainingjob {
namespace {

constexpr int kMaxInFlight = 256;

}  // namespace

void ReportForwarder::forward(const std::string& leaderUrl, const HttpRequest& report, const Respond& respond) {
  const HttpResponse noLeader = refusal(503, "no controller is leading at the moment");
  // One hop only: two followers can each take the other for the leader.
  if (leaderUrl.empty() || report.forwarded || inFlight_ >= kMaxInFlight) return respond(noLeader);
  if (leaderUrl != leaderUrl_) {
    try {
      transport_ = kube::makeHttpTransport(loop_, {.server = leaderUrl});
      leaderUrl_ = leaderUrl;
    } catch (const std::exception&) {
      return respond(noLeader);
    }
  }
  ++inFlight_;
  transport_->send({.method = report.method,
                    .path = report.path,
                    .body = report.method == "POST" ? report.body : "",
                    .headers = {{"Authorization", "Bearer " + report.bearerToken}, {kForwardedHeader, "1"}},
                    .silenceTimeout = 15s},
                   [this, respond, noLeader](const kube::Response& response) {
                     --inFlight_;
                     respond(response.status == 0 ? noLeader : HttpResponse{response.status, response.body});
                   });
}

}  // namespace trainingjob
