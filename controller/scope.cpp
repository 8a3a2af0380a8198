#include "controller/scope.h"

#include <spdlog/spdlog.h>

#include "api/timing.h"

namespace trainingjob {
namespace {

constexpr std::size_t kMostPodsUnplanned = std::size_t{2} * kMaxReplicas;

std::string pathWithin(const std::string& ns) { return ns.empty() ? "" : "/namespaces/" + ns; }

}  // namespace

Scope::Scope(const Shared& shared, const std::string& ns)
    : shared_(shared),
      watchesAll_(ns.empty()),
      queue_(shared.loop, [this](const std::string& key) { reconcile(key); }),
      pods_(
          shared.loop, [this](const PodCache::Owner& owner) { podsChanged(owner); }, [this] { reconcileAll(); }),
      reader_(shared.loop, shared.readerClient, pods_),
      context_{shared.loop, shared.client, queue_, shared.events, pods_, reader_, shared.render, shared.nodes},
      jobs_(
          context_, [this](const Job& job) { noteFaultyNodes(job); }, [this] { reconcileAll(); }),
      jobWatcher_(shared.loop, shared.transport, fmt::format("/apis/{}{}/trainingjobs", kApiVersion, pathWithin(ns)),
                  "", jobs_),
      podWatcher_(shared.loop, shared.transport, fmt::format("/api/v1{}/pods", pathWithin(ns)),
                  "labelSelector=" + kube::encodeQuery(kJobLabel), pods_) {
  pods_.consult(shared.nodes);
}

void Scope::start() {
  jobWatcher_.start();
  podWatcher_.start();
  keepCheckingListening();
}

// A process that was paused, or a clock that was set, shows as a gap between two checks.
void Scope::checkListening() {
  const Time now = context_.loop.now();
  const bool gap = std::chrono::abs(now - std::exchange(checkedAt_, now)) > 5 * kCheckInterval;
  if (gap || !synced() || !shared_.leading()) context_.listeningSince = now;
}

void Scope::keepCheckingListening() {
  checkListening();
  context_.loop.after(kCheckInterval, [this] { keepCheckingListening(); });
}

void Scope::reconcile(const std::string& key) {
  const auto runner = jobs_.find(key);
  if (!runner || !jobWatcher_.synced() || !podWatcher_.consistent()) return;
  checkListening();
  const auto started = std::chrono::steady_clock::now();
  try {
    runner->reconcile();
  } catch (const std::exception& error) {
    // One job must never take the others down.
    spdlog::error("{}: {}", key, error.what());
    queue_.addWithBackoff(key);
  }
  shared_.metrics.observeReconcile(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
}

void Scope::reconcileAll() {
  for (const auto& [key, runner] : jobs_.all()) queue_.add(key);
}

void Scope::noteFaultyNodes(const Job& job) {
  for (const Failure& failure : context_.faultyNodes.learnFrom(job, context_.loop.now())) {
    // What the first list shows, an earlier leader has told.
    if (!jobWatcher_.synced()) continue;
    const std::string message =
        fmt::format("Node {} failed the TrainingJob {}, so the jobs of that namespace keep off it for {}: {}",
                    failure.node, job.key(), formatDuration(kLongRun), failure.message);
    const Event event{true, "HardwareFault", printable(message, kMaxMessageBytes)};
    context_.record(job, event);
    // As a kubelet does, it gives the node's name as its UID, by which `kubectl describe node` looks.
    if (watchesAll_)
      context_.events.record({"v1", "Node", "", failure.node, failure.node}, true, event.reason, event.message);
    for (const auto& [key, runner] : jobs_.all()) {
      if (runner->job().ns == job.ns) queue_.add(key);
    }
  }
}

void Scope::podsChanged(const PodCache::Owner& owner) {
  const auto runner = jobs_.find(owner.jobKey);
  if (runner) runner->podsChanged();
  const bool over = !runner || runner->job().uid != owner.jobUid || runner->job().deleting;
  // No plan forgets the pods of an unreadable job, which will need them once it is mended.
  const bool piledUp = !over && !runner->job().unreadable.empty() && pods_.podsOf(owner).size() > kMostPodsUnplanned;
  if ((over || piledUp) && jobWatcher_.synced()) pods_.forgetAllGone(owner);
}

void Scope::receive(const Route& route, const HttpRequest& request, const Respond& respond) {
  if (!synced()) return respond(refusal(503, "the controller is starting"));
  receiveFromPod(context_, jobs_.find(jobKey(route.ns, route.jobName)), route, request, respond);
}

void Scope::addSeries(JobMetrics& series) const {
  for (const auto& [key, runner] : jobs_.all())
    series.add(runner->job(), pods_.podsOf(runner->job()), runner->progress());
  for (const std::string& ns : context_.faultyNodes.namespaces()) {
    for (const auto& [node, time] : context_.faultyNodes.of(ns, context_.loop.now())) series.addFaultyNode(ns, node);
  }
}

}  // namespace trainingjob
