#include "controller/controller.h"

#include <spdlog/spdlog.h>

#include "controller/report_endpoint.h"
#include "server/job_metrics.h"

namespace trainingjob {
namespace {

constexpr Duration kListeningCheckInterval = 1s;

}  // namespace

Controller::Controller(kube::Loop& loop, kube::Transport& transport, RenderSettings render,
                       std::function<bool()> leading)
    : leading_(std::move(leading)),
      client_(loop, transport,
              {.mayWrite = leading_,
               .observe =
                   [this](const kube::Request& request, const kube::Response& response) {
                     spdlog::debug("{} {}: {}", request.method, request.path, response.status);
                     metrics_.countApiRequest(request.method, response.status);
                   }}),
      queue_(loop, [this](const std::string& key) { reconcile(key); }),
      events_(loop, client_, "trainingjob-controller"),
      pods_(
          loop, [this](const PodCache::Owner& owner) { podsChanged(owner); }, [this] { reconcileAll(); }),
      logs_(transport, pods_),
      context_{loop, client_, queue_, events_, pods_, logs_, std::move(render)},
      jobs_(context_, [this] { reconcileAll(); }),
      jobWatcher_(loop, transport, fmt::format("/apis/{}/trainingjobs", kApiVersion), "", jobs_),
      podWatcher_(loop, transport, "/api/v1/pods", "labelSelector=" + kube::encodeQuery(kJobLabel), pods_) {}

void Controller::start() {
  jobWatcher_.start();
  podWatcher_.start();
  keepCheckingListening();
}

// A process that was paused, or a clock that was set, shows as a gap between two checks.
void Controller::checkListening() {
  const Time now = context_.loop.now();
  const bool gap = std::chrono::abs(now - std::exchange(checkedAt_, now)) > 5 * kListeningCheckInterval;
  if (gap || !synced() || !leading_()) context_.listeningSince = now;
}

void Controller::keepCheckingListening() {
  checkListening();
  context_.loop.after(kListeningCheckInterval, [this] { keepCheckingListening(); });
}

void Controller::reconcile(const std::string& key) {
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
  metrics_.observeReconcile(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
}

void Controller::reconcileAll() {
  for (const auto& [key, runner] : jobs_.all()) queue_.add(key);
}

void Controller::podsChanged(const PodCache::Owner& owner) {
  if (const auto runner = jobs_.find(owner.jobKey); runner && runner->job().uid == owner.jobUid) {
    runner->podsChanged();
  } else if (jobWatcher_.synced()) {
    pods_.forgetAllGone(owner);
  }
}

void Controller::receive(const HttpRequest& report, const Respond& respond) {
  if (!synced()) return respond(refusal(503, "the controller is starting"));
  receiveReport(context_, jobs_, report, [this, respond](HttpResponse response) {
    metrics_.countReport(response.status);
    respond(std::move(response));
  });
}

std::string Controller::metrics(bool leading) {
  JobMetrics series(context_.loop.now());
  // A controller that has lost the lease would double the new leader's series with stale ones.
  if (leading) {
    for (const auto& [key, runner] : jobs_.all())
      series.add(runner->job(), pods_.podsOf(runner->job()), runner->progress());
  }
  return metrics_.render(leading, queue_.depth(), series.take());
}

}  // namespace trainingjob
