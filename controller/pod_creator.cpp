#include "controller/pod_creator.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "controller/pod_groups.h"

namespace trainingjob {
namespace {

constexpr Duration kServiceCheckInterval = 30s;
constexpr Duration kWaitBeforeLookUp = 5 * kube::Client::kTimeToLand;
constexpr int kInFlightBesideNewcomer = 3;

// Quotas, webhooks and policies can change their minds, so only the server's own validation is final.
CreateError classify(const kube::Response& refusal) {
  const std::string message = refusal.message();
  const bool byAdmission = contains(message, "admission webhook") || contains(message, "AdmissionPolicy");
  return {.message = message,
          .permanent = (refusal.status == 400 || refusal.status == 422) && !byAdmission,
          .isOverQuota = contains(message, "exceeded quota")};
}

CreateError nameTaken(const Json& object) {
  return {fmt::format("{} {} exists, and does not belong to this job", asText(child(object, "kind")),
                      asText(child(object, "metadata", "name")))};
}

}  // namespace

int PodCreator::roundOf(const Job& job) const {
  if (kind_ == PodKind::Replica) return job.status.attempt;
  if (kind_ == PodKind::Notifier) return job.status.records.notices.done;
  return job.status.records.board.instance;
}

void PodCreator::want(std::shared_ptr<const Job> job, const std::vector<PodId>& pods) {
  if (pods.empty() || !errorOf(*job)) error_.reset();
  job_ = std::move(job);
  waiting_.assign(pods.begin(), pods.end());
  // A create that is still in flight could bring back the pod that is being replaced.
  std::erase_if(waiting_, [this](const PodId& id) {
    return id.replacement > 0 &&
           std::ranges::any_of(sent_, [&](const PodId& sent) { return sent.replica == id.replica; });
  });
  sendMore();
}

void PodCreator::sendMore() {
  const bool leavesRoom = waiting_.size() > kLargestSmallJob && context_.loop.uptime() < context_.newcomerUntil;
  while (!waiting_.empty() && pace_.mayStart(context_.loop.uptime())) {
    if (leavesRoom && pace_.inFlight() >= kInFlightBesideNewcomer) return;
    const bool needsService = kind_ != PodKind::Notifier && serviceCheckedIn_ != roundOf(*job_);
    const bool needsPodGroup =
        kind_ == PodKind::Replica && job_->status.records.attempt.pods.podGroup && podGroupMadeIn_ != roundOf(*job_);
    if (needsService || needsPodGroup) {
      if (pace_.inFlight() == 0) needsService ? createService() : createPodGroup();
      return;
    }
    if (kind_ == PodKind::Replica && markers_->areDue(*job_)) {
      if (pace_.inFlight() == 0) placeMarkers();
      return;
    }
    const PodId id = waiting_.front();
    waiting_.pop_front();
    if (!sent_.contains(id) && !context_.pods.podsOf(*job_, kind_).contains(id)) createPod(id);
  }
  const Duration pause = pace_.pausedUntil() - context_.loop.uptime();
  if (!waiting_.empty() && pause > 0s) context_.queue.addAfter(job_->key(), pause);
}

void PodCreator::keepService() {
  const Duration now = context_.loop.uptime();
  if (now >= nextServiceCheck_) {
    nextServiceCheck_ = now + kServiceCheckInterval;
    context_.client.send(job_->ns, {.path = corePath(*job_, "services/" + serviceNameOf(*job_, kind_))},
                         [self = shared_from_this()](const kube::Response& response) {
                           if (response.status == 404) self->createService();
                         });
  }
  context_.queue.addAfter(job_->key(), nextServiceCheck_ - now);
}

void PodCreator::createService() {
  pace_.started();
  create(corePath(*job_, "services"), serviceNameOf(*job_, kind_), renderService(*job_, kind_),
         [this, job = job_](const Json* service, const kube::Response& refusal) {
           if (service == nullptr) return finish(roundOf(*job), CreateError{refusal.message()});
           noteIfOwned(*job, *service, serviceCheckedIn_);
         });
}

void PodCreator::createPodGroup() {
  pace_.started();
  create(podGroupsPath(*job_), podGroupName(*job_), renderPodGroup(*job_, *job_->status.records.attempt.pods.podGroup),
         [this, job = job_](const Json* group, const kube::Response& refusal) {
           if (group == nullptr) return finish(roundOf(*job), explainPodGroupRefusal(*job, refusal));
           noteIfOwned(*job, *group, podGroupMadeIn_);
         });
}

void PodCreator::placeMarkers() {
  pace_.started();
  markers_->place(job_, [self = shared_from_this(), round = roundOf(*job_)] { self->finish(round, std::nullopt); });
}

void PodCreator::noteIfOwned(const Job& job, const Json& object, int& madeIn) {
  const bool ours = ownedBy(object, job);
  if (ours) madeIn = roundOf(job);
  finish(roundOf(job), ours ? std::nullopt : std::optional(nameTaken(object)));
}

void PodCreator::createPod(const PodId& id) {
  pace_.started();
  const int round = roundOf(*job_);
  std::string body;
  try {
    body = renderPod(*job_, id, context_.render, markers_->marked());
  } catch (const InvalidTemplate& error) {
    return finish(round, CreateError{error.what(), /*permanent=*/true});
  }
  sent_.insert(id);
  const Duration sentAt = context_.loop.uptime();
  const auto creating = context_.creating.insert(job_->key());
  create(
      corePath(*job_, "pods"), podName(job_->name, job_->uid, id), std::move(body),
      [this, id, round, sentAt, creating](const Json* object, const kube::Response& refusal) {
        sent_.erase(id);
        context_.creating.erase(creating);
        noteIfUnclear(refusal, round, sentAt);
        if (object == nullptr) return finish(round, classify(refusal));
        auto owned = podFromJson(*object, context_.loop.now());
        if (!owned || owned->jobUid != job_->uid) return finish(round, nameTaken(*object));
        context_.pods.applyAnswer(std::move(*owned));
        finish(round, std::nullopt);
      },
      [this, id, round, sentAt](const kube::Response& response) {
        noteIfUnclear(response, round, sentAt);
        // If the pod has come and gone since, another try would bring it back under the same name.
        return !context_.pods.podsOf(*job_, kind_).contains(id);
      });
}

void PodCreator::noteIfUnclear(const kube::Response& response, int round, Duration sentAt) {
  if (!response.unclear()) return;
  unclearSince_ = std::exchange(unclearIn_, round) == round ? std::min(unclearSince_, sentAt) : sentAt;
}

void PodCreator::create(const std::string& collection, const std::string& name, std::string body, const Found& found,
                        kube::Client::WorthRetrying worthRetrying) {
  // Without strict validation, a misspelt field would be dropped in silence.
  context_.client.send(
      job_->ns, {"POST", collection + "?fieldValidation=Strict", std::move(body)},
      [self = shared_from_this(), path = collection + "/" + name, found](const kube::Response& response) {
        if (response.ok()) {
          const Json object = parsePods(response.body);
          return found(&object, response);
        }
        // Whatever the last try was told, an earlier one may have gone through, and this one may be about to.
        const bool mayYetLand = response.unclear() && response.status != 409;
        self->context_.loop.after(mayYetLand ? kWaitBeforeLookUp : 0s, [=] { self->lookUp(path, response, found); });
      },
      std::move(worthRetrying));
}

void PodCreator::lookUp(const std::string& path, const kube::Response& refusal, const Found& found) {
  context_.client.send(job_->ns, {.path = path},
                       [self = shared_from_this(), path, refusal, found](const kube::Response& response) {
                         if (response.transient()) {
                           self->context_.loop.after(1s, [=] { self->lookUp(path, refusal, found); });
                           return;
                         }
                         const Json object = parsePods(response.body);
                         found(response.ok() ? &object : nullptr, refusal);
                       });
}

void PodCreator::finish(int round, std::optional<CreateError> error) {
  error ? pace_.failed(context_.loop.uptime()) : pace_.succeeded();
  const bool news = error || error_ || !busy();
  // A success says nothing of a refusal that came while it was in flight.
  const bool paused = context_.loop.uptime() < pace_.pausedUntil();
  if (round == roundOf(*job_) && (error || !paused)) error_ = std::move(error);
  if (news) context_.queue.add(job_->key());
  sendMore();
}

}  // namespace trainingjob
