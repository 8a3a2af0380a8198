#include "controller/report_forwarder.h"

#include "api/names.h"
#include "kube/http_transport.h"

namespace trainingjob {
namespace {

constexpr int kMaxInFlight = 1024;
// From here on an address gets one, so that a few cannot take the room of all.
constexpr int kCrowded = 256;
constexpr int kMaxInFlightPerClient = 32;

}  // namespace

void ReportForwarder::forward(const std::string& leaderUrl, const HttpRequest& report, const Respond& respond) {
  const HttpResponse noLeader = refusal(503, "no controller is leading at the moment");
  if (leaderUrl.empty()) return respond(noLeader);
  // Any other path would become part of the leader's host name.
  if (!report.path.starts_with('/')) return respond(refusal(404, "post reports to $TRAINING_REPORT_URL"));
  if (report.path.ends_with(kDirectiveRoute)) return respond({.status = 307, .location = leaderUrl + report.path});
  // One hop only: two followers can each take the other for the leader.
  if (report.forwarded || inFlight_ >= kMaxInFlight) return respond(noLeader);
  if (const auto own = inFlightFrom_.find(report.client);
      own != inFlightFrom_.end() && (own->second >= kMaxInFlightPerClient || inFlight_ >= kCrowded))
    return respond(refusal(429, "too many reports at once from this address"));
  if (leaderUrl != leader_.server) {
    try {
      kube::Connection leader = leader_;
      leader.server = leaderUrl;
      transport_ = kube::makeHttpTransport(loop_, leader);
      leader_ = std::move(leader);
    } catch (const std::exception&) {
      return respond(noLeader);
    }
  }
  ++inFlight_;
  ++inFlightFrom_[report.client];
  transport_->send({.method = report.method,
                    .path = report.path,
                    .body = report.method == "POST" ? report.body : "",
                    .headers = {{"Authorization", "Bearer " + report.bearerToken}, {kForwardedHeader, "1"}},
                    .silenceTimeout = 15s},
                   [this, respond, noLeader, client = report.client](const kube::Response& response) {
                     --inFlight_;
                     if (--inFlightFrom_[client] == 0) inFlightFrom_.erase(client);
                     respond(response.status == 0 ? noLeader : HttpResponse{response.status, response.body});
                   });
}

}  // namespace trainingjob
