#include "controller/node_markers.h"

#include "render/avoidance.h"

namespace trainingjob {

bool NodeMarkers::areDue(const Job& job) const {
  const auto& avoided = job.status.records.recovery.avoidedNodes;
  return !avoided.empty() && (done_ || attempt_ != job.status.attempt || avoided_ != avoided);
}

void NodeMarkers::place(std::shared_ptr<const Job> job, std::function<void()> done) {
  job_ = std::move(job);
  done_ = std::move(done);
  attempt_ = job_->status.attempt;
  avoided_ = job_->status.records.recovery.avoidedNodes;
  marked_.clear();
  ++inFlight_;
  // Every account may ask which APIs a cluster has.
  context_.client.send(job_->ns, {.path = "/apis/karpenter.sh"},
                       [self = shared_from_this(), this](const kube::Response& response) {
                         if (response.ok() && canMarkNodes(*job_, context_.render.supervisor)) {
                           for (const auto& [node, until] : avoided_) createMarker(node);
                         }
                         requestEnded();
                       });
}

void NodeMarkers::createMarker(const std::string& node) {
  const Json marker = markerOf(*job_, node, context_.loop.now(), context_.render.supervisor);
  const kube::Request lookUp{.path = corePath(*job_, "pods/" + asText(child(marker, "metadata", "name")))};
  const auto note = [self = shared_from_this(), node](const kube::Response& answer) { self->noteMarker(node, answer); };
  ++inFlight_;
  context_.client.send(job_->ns, {"POST", corePath(*job_, "pods"), dumpJson(marker)},
                       [this, lookUp, note](const kube::Response& response) {
                         if (response.status != 409) return note(response);
                         context_.client.send(job_->ns, lookUp, note);
                       });
}

void NodeMarkers::noteMarker(const std::string& node, const kube::Response& answer) {
  const Json pod = parseJson(answer.body);
  const std::string& phase = asText(child(pod, "status", "phase"));
  const bool stands =
      (phase == "Pending" || phase == "Running") && child(pod, "metadata", "deletionTimestamp").is_null();
  if (answer.ok() && stands && ownedBy(pod, *job_)) {
    marked_.insert(node);
  } else {
    context_.record(
        *job_, {true, "NodeNotMarked",
                fmt::format(
                    "Karpenter starts no node for this job while it keeps off {}, since no marker pod stands there: {}",
                    node, answer.ok() ? "it has ended" : answer.message())});
  }
  requestEnded();
}

void NodeMarkers::requestEnded() {
  if (--inFlight_ > 0) return;
  job_.reset();
  std::exchange(done_, nullptr)();
}

}  // namespace trainingjob
