#include "controller/report_endpoint.h"

#include "base/paths.h"
#include "base/text.h"
#include "kube/encoding.h"
#include "kube/token_review.h"
#include "lifecycle/group.h"

namespace trainingjob {
namespace {

const HttpResponse kUnauthenticated = refusal(401, "send the content of $TRAINING_REPORT_TOKEN_FILE as a bearer token");
const HttpResponse kAttemptOver = refusal(409, "this pod's attempt is over");

HttpResponse answerTo(const ReportAnswer& answer, JobRunner::Stored stored) {
  if (stored == JobRunner::Stored::AttemptOver) return kAttemptOver;
  if (stored == JobRunner::Stored::NotYet) return refusal(503, "the checkpoint is not stored yet; report it again");
  return {200, formatAnswer(answer)};
}

void accept(JobRunner& runner, const PodId& source, const std::string& body, Time now, const Respond& respond) {
  const Job& job = runner.job();
  if (source != currentPodOf(job.status, source.replica)) return respond(kAttemptOver);
  Reporter& reporter = runner.reporters().ofReplica[source.replica];
  const bool vital = contains(body, "\"checkpoint\"") || contains(body, "\"supervisor\"");
  if (!reporter.reports.take(now) && !(vital && reporter.vitalReports.take(now))) {
    return respond(refusal(429, "a pod may send 10 reports a second"));
  }
  Report report;
  try {
    report = parseReport(body);
  } catch (const MalformedReport& error) {
    return respond(refusal(400, error.what()));
  }
  if (report.checkpoint && source.replica.role == Role::Evaluator) {
    return respond(refusal(422, "an evaluator cannot report a checkpoint"));
  }
  const std::string& directory = job.spec.checkpoint.dir;
  if (report.checkpoint && !directory.empty() && !liesUnder(report.checkpoint->path, directory)) {
    return respond(refusal(422, "checkpoint.path must lie under " + directory));
  }
  ReportAnswer answer = report.vitals ? runner.progress().answerTo(source.replica, now) : ReportAnswer{};
  answer.ignored = report.ignored;
  runner.report(source.replica, report,
                [respond, answer](JobRunner::Stored stored) { respond(answerTo(answer, stored)); });
}

void remember(JobRunner& runner, const PodId& source, const std::string& digest, const kube::TokenClaims& claims) {
  Reporters& reporters = runner.reporters();
  Reporter& reporter = reporters.ofReplica[source.replica];
  if (digest == reporter.reviewedToken || claims.expiry > reporter.tokenExpiry) reporters.reviews.refund();
  if (source != currentPodOf(runner.job().status, source.replica)) return;
  reporters.claims.erase(std::exchange(reporter.reviewedToken, digest));
  reporters.claims.emplace(digest, claims);
  reporter.tokenExpiry = std::max(reporter.tokenExpiry, claims.expiry);
}

std::optional<kube::TokenClaims> claimsOf(const std::string& token, const std::string& digest, JobRunner* runner) {
  if (runner != nullptr) {
    const auto& known = runner->reporters().claims;
    if (const auto found = known.find(digest); found != known.end()) return found->second;
  }
  return kube::readClaims(token, kReportAudience);
}

}  // namespace

void receiveReport(Context& context, const std::shared_ptr<JobRunner>& runner, const HttpRequest& request,
                   const Respond& respond) {
  if (request.method != "POST") return respond(refusal(405, "a report is a POST"));
  const std::string digest = kube::sha256(request.bearerToken);
  const auto claims = claimsOf(request.bearerToken, digest, runner.get());
  if (!claims || claims->expiry < context.loop.now()) return respond(kUnauthenticated);

  const PodCache::Place* place = context.pods.findByUid(claims->podUid);
  if (!runner || place == nullptr || place->owner != PodCache::Owner{runner->job().key(), runner->job().uid}) {
    return respond(refusal(403, "the token is not that of a pod of this job"));
  }
  const PodId source = place->id;
  Reporter& reporter = runner->reporters().ofReplica[source.replica];
  if (digest == reporter.reviewedToken) return accept(*runner, source, request.body, context.loop.now(), respond);
  if (source != currentPodOf(runner->job().status, source.replica)) return respond(kAttemptOver);
  if (!reporter.reviews.take(context.loop.now()) || !runner->reporters().reviews.take(context.loop.now())) {
    // Someone else may have sent the others.
    runner->missedReport();
    return respond(refusal(429, "too many unknown tokens for this job"));
  }
  kube::reviewToken(context.client, runner->job().ns + "/tokenreviews", request.bearerToken, kReportAudience,
                    [&context, runner, source, digest, respond, claims = *claims,
                     body = request.body](const kube::TokenReview& review) {
                      if (!review.answered) {
                        runner->reporters().reviews.refund();
                        runner->missedReport();
                        return respond(refusal(503, "the token could not be checked"));
                      }
                      if (review.podUid != claims.podUid) return respond(kUnauthenticated);
                      remember(*runner, source, digest, claims);
                      accept(*runner, source, body, context.loop.now(), respond);
                    });
}

}  // namespace trainingjob
