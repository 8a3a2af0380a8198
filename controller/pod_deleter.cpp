#include "controller/pod_deleter.h"

#include "api/kueue.h"
#include "base/json.h"
#include "controller/deletion.h"
#include "lifecycle/observe/lost_nodes.h"

namespace trainingjob {
namespace {

kube::Request releaseFromKueue(const std::string& path, const std::string& uid) {
  const Json patch{
      {"metadata", {{"uid", uid}, {"$deleteFromPrimitiveList/finalizers", Json::array({kueue::kFinalizer})}}}};
  return {"PATCH", path, dumpJson(patch), {{"Content-Type", "application/strategic-merge-patch+json"}}};
}

bool outOfTheWay(const kube::Response& response) {
  return response.ok() || response.status == 404 || response.status == 409;
}

// Only the supervisor ends a stretched grace when nothing is being saved, and it has no say over other containers.
std::optional<Seconds> graceToGive(const Pod& pod, bool giveUp) {
  if (giveUp) return 0s;
  return pod.graceStretches && (!pod.running || pod.sidecarsRunning || !pod.supervised) ? std::optional(pod.grace)
                                                                                        : std::nullopt;
}

}  // namespace

void PodDeleter::want(std::shared_ptr<const Job> job, const std::vector<Deletion>& deletions) {
  job_ = std::move(job);
  waiting_.assign(deletions.begin(), deletions.end());
  std::erase_if(sent_, [this](const Key& key) { return context_.pods.findByUid(key.first) == nullptr; });
  sendMore();
}

void PodDeleter::sendMore() {
  while (!waiting_.empty() && pace_.mayStart(context_.loop.uptime())) {
    const Deletion deletion = waiting_.front();
    waiting_.pop_front();
    const Pods& pods = context_.pods.podsOf(*job_, kind_);
    const auto found = pods.find(deletion.pod);
    if (found == pods.end() || found->second.gone) continue;
    if (sent_.emplace(found->second.uid, deletion.giveUp).second) send(found->second, deletion.giveUp);
  }
  const Duration pause = pace_.pausedUntil() - context_.loop.uptime();
  if (!waiting_.empty() && pause > 0s) context_.queue.addAfter(job_->key(), pause);
}

void PodDeleter::send(const Pod& pod, bool giveUp) {
  pace_.started();
  const Key key{pod.uid, giveUp};
  const std::string path = corePath(*job_, "pods/" + pod.name);
  auto remove = [self = shared_from_this(), this, key, path, name = pod.name, node = pod.node,
                 grace = graceToGive(pod, giveUp)] {
    context_.client.send(job_->ns, {"DELETE", path, deleteOptions(key.first, grace)},
                         [self, this, key, name, node](const kube::Response& response) {
                           if (response.ok() && key.second) context_.record(*job_, givenUp(name, node));
                           finish(key, response);
                         });
  };
  if (!giveUp || !pod.heldByKueue) return remove();
  // Kueue would keep the group's quota until the lost node said that this pod had ended.
  context_.client.send(job_->ns, releaseFromKueue(path, pod.uid), [this, key, remove](const kube::Response& response) {
    response.ok() ? remove() : finish(key, response);
  });
}

void PodDeleter::finish(const Key& key, const kube::Response& response) {
  if (outOfTheWay(response)) {
    pace_.succeeded();
  } else {
    if (!response.transient()) context_.record(*job_, {true, "DeleteRefused", response.message()});
    pace_.failed(context_.loop.uptime());
    sent_.erase(key);
    context_.queue.add(job_->key());
  }
  sendMore();
}

}  // namespace trainingjob
