#include "controller/pod_deleter.h"

#include "base/json.h"

namespace trainingjob {
namespace {

std::string deleteOptions(const std::string& uid, bool atOnce) {
  Json options{{"apiVersion", "v1"}, {"kind", "DeleteOptions"}, {"preconditions", {{"uid", uid}}}};
  if (atOnce) options["gracePeriodSeconds"] = 0;
  return dumpJson(options);
}

}  // namespace

void deleteService(Context& context, const Job& job, PodKind kind) {
  const std::string path = corePath(job, "services/" + serviceNameOf(job, kind));
  context.client.send(job.ns, {.path = path}, [&context, job, path](const kube::Response& response) {
    const Json service = parseJson(response.body);
    if (!ownedBy(service, job)) return;
    context.client.send(job.ns, {"DELETE", path, deleteOptions(asText(child(service, "metadata", "uid")), false)},
                        [](const kube::Response&) {});
  });
}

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
  context_.client.send(
      job_->ns, {"DELETE", corePath(*job_, "pods/" + pod.name), deleteOptions(pod.uid, giveUp)},
      [self = shared_from_this(), this, giveUp, uid = pod.uid, name = pod.name,
       node = pod.node](const kube::Response& response) {
        if (response.ok() && giveUp) {
          context_.record(*job_, {true, "PodGivenUp",
                                  fmt::format("Node {} never confirmed that pod {} stopped; the job goes on without "
                                              "waiting, though the pod may still run there",
                                              node, name)});
        }
        if (response.ok() || response.status == 404 || response.status == 409) {
          pace_.succeeded();
        } else {
          if (!response.transient()) context_.record(*job_, {true, "DeleteRefused", response.message()});
          pace_.failed(context_.loop.uptime());
          sent_.erase({uid, giveUp});
          context_.queue.add(job_->key());
        }
        sendMore();
      });
}

}  // namespace trainingjob
