#include "controller/report_endpoint.h"

#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/choice.h"
#include "controller/caller.h"
#include "progress/command_state.h"

namespace trainingjob {
namespace {

std::optional<HttpResponse> refusalOfCheckpoint(const Job& job, Replica source, const Report& report) {
  if (!report.checkpoint) return std::nullopt;
  if (!source.trains()) return refusal(422, "an evaluator cannot report a checkpoint");
  const std::string& directory = job.spec.checkpoint.dir;
  const auto& [path, step, stamp] = *report.checkpoint;
  if (stamp ? mayBeSaveOf(job.spec, path) : directory.empty() || liesUnder(path, directory)) return std::nullopt;
  return refusal(422, "checkpoint.path must lie under " + directory);
}

void takeReport(Context& context, const std::shared_ptr<JobRunner>& runner, const Caller& caller, int attempt,
                Report report, const Respond& respond) {
  const Time now = context.loop.now();
  const int present = runner->job().status.attempt;
  if (attempt > present) return respond(refusal(503, "the controller does not know of this attempt yet"));
  if (attempt < present && !report.process) return respond(attemptOver());
  if (report.process)
    context.pods.amend(caller.uid, [&](Pod& pod) { return recordProcess(*report.process, now, pod); });
  const Replica replica = replicaOf(runner->job().status, caller.id);
  if (report.vitals && replica == runner->job().spec.chief() && isCurrent(*runner, caller.id))
    runner->hearOfStorage(report);
  if (auto refused = refusalOfCheckpoint(runner->job(), replica, report)) return respond(std::move(*refused));

  // Transformers says 100% also when it ends early, after the save that a stop has asked for.
  report.complete &= !runner->job().status.records.attempt.isIn<stage::Saving, stage::Stopping>();
  report.checkpointIsOnOwnDisk = !runner->job().spec.checkpoint.store.empty();
  ReportAnswer answer = report.vitals ? runner->progress().answerTo(replica, now) : ReportAnswer{};
  answer.ignored = report.ignored;
  if (report.stacks && report.stacks->askedAt == answer.stacksAskedAt) answer.stacksAskedAt.reset();
  if (!replica.trains() || attempt < present || standsBy(runner->job().status, caller.id)) answer.stacksAskedAt.reset();

  // The runner keeps this until the checkpoint is stored, so this must not keep the runner.
  const auto finish = [runner = runner.get(), respond, answer, id = caller.id,
                       isDirected = report.process.has_value()](Stored stored) {
    if (stored == Stored::NotYet) return respond(refusal(503, "the checkpoint is not stored yet; report it again"));
    // A supervisor whose pod is kept outlives its attempts, and is told what comes next.
    const bool kept = isDirected && isCurrent(*runner, id);
    if (stored == Stored::JobGone || (stored == Stored::AttemptOver && !kept)) return respond(attemptOver());
    ReportAnswer whole = answer;
    if (isDirected) whole.directive = runner->directives().directiveOf(id);
    respond({200, formatAnswer(whole)});
  };
  if (attempt < present || standsBy(runner->job().status, caller.id)) return finish(Stored::AttemptOver);
  runner->report(replica, report, finish);
}

void receiveReport(Context& context, const std::shared_ptr<JobRunner>& runner, const Caller& caller,
                   std::optional<int> attemptInUrl, const std::string& body, const Respond& respond) {
  const Time now = context.loop.now();
  Reporter& reporter = runner->reporters().ofReplica[caller.id.replica];
  // By the text, so that a flood is refused before it is parsed.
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
  const int attempt = report.process ? report.process->attempt : attemptInUrl.value_or(caller.id.attempt);
  takeReport(context, runner, caller, attempt, std::move(report), respond);
}

void awaitDirective(JobRunner& runner, const Caller& caller, Time now, const HttpRequest& request,
                    const Respond& respond) {
  if (!runner.reporters().ofReplica[caller.id.replica].questions.take(now))
    return respond(refusal(429, "a pod may ask for its directive twice a second"));
  request.park();
  runner.directives().await(caller.id, directiveFromJson(parseJson(request.body)), respond);
}

}  // namespace

std::optional<Route> parseRoute(const std::string& path) {
  // /v1/namespaces/NS/trainingjobs/NAME/attempts/N/report
  auto parts = split(path, '/');
  parts.resize(8);
  Route route{.ns = std::string(parts[3]), .jobName = std::string(parts[5]), .attempt = parseNumber<int>(parts[7])};
  const std::string job = jobRoute(route.ns, route.jobName);
  route.awaitsDirective = path == job + kDirectiveRoute;
  return route.awaitsDirective || path == job + reportRoute(route.attempt) ? std::optional(route) : std::nullopt;
}

void receiveFromPod(Context& context, const std::shared_ptr<JobRunner>& runner, const Route& route,
                    const HttpRequest& request, const Respond& respond) {
  identifyCaller(context, runner, request, respond,
                 [&context, runner, awaitsDirective = route.awaitsDirective, attempt = route.attempt](
                     const Caller& caller, const HttpRequest& checked, const Respond& answer) {
                   if (awaitsDirective) return awaitDirective(*runner, caller, context.loop.now(), checked, answer);
                   receiveReport(context, runner, caller, attempt, checked.body, answer);
                 });
}

}  // namespace trainingjob
