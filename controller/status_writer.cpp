#include "controller/status_writer.h"

#include <spdlog/spdlog.h>

#include "base/json.h"
#include "lifecycle/status/write_policy.h"

namespace trainingjob {
namespace {

constexpr Duration kNewcomersTime = 250ms;

}  // namespace

bool StatusWriter::isDue(const Job& job, const Status& planned) {
  const Duration now = context_.loop.uptime();
  Duration wait{};
  switch (urgencyOf(job.status, planned)) {
    case Urgency::None: givesWayUntil_.reset(); return false;
    case Urgency::Now: return true;
    case Urgency::Soon: break;
    case Urgency::Counts: wait = wroteAt_ + kCountsWriteInterval - now; break;
    case Urgency::Progress: wait = turnToWriteProgress() - now; break;
  }
  if (wait <= 0s && context_.client.backlogged(job.ns)) {
    if (!givesWayUntil_) givesWayUntil_ = now + kLongestOutage;
    wait = std::min(kCountsWriteInterval, *givesWayUntil_ - now);
  }
  if (wait > 0s) context_.queue.addAfter(job.key(), wait);
  return wait <= 0s;
}

Duration StatusWriter::turnToWriteProgress() {
  const Duration now = context_.loop.uptime();
  if (now < progressDueAt_) return progressDueAt_;
  if (!progressTurn_) {
    progressTurn_ = std::max(now, context_.nextProgressTurn);
    context_.nextProgressTurn = *progressTurn_ + kProgressWriteSpacing;
  }
  return *progressTurn_;
}

void StatusWriter::write(const std::shared_ptr<const Job>& job, const Status& status,
                         std::function<void(std::optional<Job>)> done) {
  if (!writes_.take(context_.loop.now())) return context_.queue.addAfter(job->key(), 100ms);
  givesWayUntil_.reset();
  // A turn that is yet to come is kept, or turns would be taken faster than they pass.
  if (progressTurn_ <= context_.loop.uptime()) progressTurn_.reset();
  if (job->status.attempt == 0 && job->spec.totalReplicas() <= kLargestSmallJob)
    context_.newcomerUntil = context_.loop.uptime() + kNewcomersTime;
  writing_ = true;
  // An older CRD must refuse the status, and not drop the fields that it lacks.
  context_.client.send(job->ns, {"PUT", jobPath(*job) + "/status?fieldValidation=Strict", statusUpdate(*job, status)},
                       [self = shared_from_this(), job, done = std::move(done)](const kube::Response& response) {
                         self->writing_ = false;
                         done(self->readAnswer(*job, response));
                       });
}

std::optional<Job> StatusWriter::readAnswer(const Job& planned, const kube::Response& response) {
  Job stored = response.ok() ? jobFromJson(parseJobs(response.body)) : Job{};
  if (stored.resourceVersion <= planned.resourceVersion) {
    const char* hint = response.status == 400 ? "; is the CRD older than the controller?" : "";
    // The API server quotes a value that it finds invalid, which may be a tenant's text.
    const std::string why = response.status == 422 ? "it is invalid" : response.message();
    if (response.status != 409 && response.status != 404)
      spdlog::warn("{}: storing the status: {}{}", planned.key(), why, hint);
    return std::nullopt;
  }
  wroteAt_ = context_.loop.uptime();
  if (stored.status.progress != planned.status.progress) progressDueAt_ = wroteAt_ + kProgressWriteInterval;
  return stored;
}

}  // namespace trainingjob
