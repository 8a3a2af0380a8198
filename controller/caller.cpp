#include "controller/caller.h"

#include "kube/token_review.h"
#include "net/encoding.h"

namespace trainingjob {
namespace {

const HttpResponse kUnauthenticated = refusal(401, "send the content of $TRAINING_REPORT_TOKEN_FILE as a bearer token");

void remember(JobRunner& runner, const PodId& source, const std::string& digest, const kube::TokenClaims& claims) {
  Reporters& reporters = runner.reporters();
  Reporter& reporter = reporters.ofReplica[source.replica];
  if (digest == reporter.reviewedToken || claims.expiry > reporter.tokenExpiry) reporters.reviews.refund();
  if (!isCurrent(runner, source)) return;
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

bool isCurrent(const JobRunner& runner, const PodId& id) { return isInUse(runner.job().status, id); }

HttpResponse attemptOver() { return refusal(409, "this pod's attempt is over"); }

void identifyCaller(Context& context, const std::shared_ptr<JobRunner>& runner, const HttpRequest& request,
                    const Respond& respond, const OnCaller& onCaller) {
  if (request.method != "POST") return respond(refusal(405, "a report is a POST"));
  const std::string digest = net::sha256(request.bearerToken);
  const auto claims = claimsOf(request.bearerToken, digest, runner.get());
  if (!claims || claims->expiry < context.loop.now()) return respond(kUnauthenticated);

  const PodCache::Place* place = context.pods.findByUid(claims->podUid);
  if (!runner || place == nullptr || place->owner != PodCache::Owner{runner->job().key(), runner->job().uid}) {
    return respond(refusal(403, "the token is not that of a pod of this job"));
  }
  const Caller caller{place->id, claims->podUid};
  if (!isCurrent(*runner, caller.id)) return respond(attemptOver());
  Reporter& reporter = runner->reporters().ofReplica[caller.id.replica];
  if (digest == reporter.reviewedToken) return onCaller(caller, request, respond);
  if (!reporter.reviews.take(context.loop.now()) || !runner->reporters().reviews.take(context.loop.now())) {
    // Someone else may have sent the others.
    runner->missedReport();
    return respond(refusal(429, "too many unknown tokens for this job"));
  }
  kube::reviewToken(
      context.client, runner->job().ns + "/tokenreviews", request.bearerToken, kReportAudience,
      [runner, caller, digest, request, respond, onCaller, claims = *claims](const kube::TokenReview& review) {
        if (!review.answered) {
          runner->reporters().reviews.refund();
          runner->missedReport();
          return respond(refusal(503, "the token could not be checked"));
        }
        if (review.podUid != caller.uid) return respond(kUnauthenticated);
        remember(*runner, caller.id, digest, claims);
        isCurrent(*runner, caller.id) ? onCaller(caller, request, respond) : respond(attemptOver());
      });
}

}  // namespace trainingjob
