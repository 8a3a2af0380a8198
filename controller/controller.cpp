#include "controller/controller.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace trainingjob {

Controller::Controller(kube::Loop& loop, kube::Transport& transport, const std::vector<std::string>& namespaces,
                       RenderSettings render, std::function<bool()> leading)
    : loop_(loop),
      render_(std::move(render)),
      leading_(std::move(leading)),
      client_(loop, transport,
              {.mayWrite = leading_,
               .observe =
                   [this](const kube::Request& request, const kube::Response& response) {
                     spdlog::debug("{} {}: {}", request.method, request.path, response.status);
                     metrics_.countApiRequest(request.method, response.status);
                   }}),
      readerClient_(loop, transport, {}),
      events_(loop, client_, "trainingjob-controller"),
      nodes_(loop,
             [this](const std::string& node) {
               for (auto& [ns, scope] : scopes_) scope.nodeChanged(node);
             }),
      nodeWatcher_(loop, transport, "/api/v1/nodes", "", nodes_),
      leases_(loop, [this](const std::string& node, bool hasLapsed) { nodes_.noteLease(node, hasLapsed); }),
      leaseWatcher_(loop, transport, "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases", "", leases_) {
  const Scope::Shared shared{loop, transport, client_, readerClient_, events_, metrics_, render_, leading_, nodes_};
  for (const std::string& ns : namespaces) scopes_.try_emplace(ns, shared, ns);
  if (scopes_.empty()) scopes_.try_emplace("", shared, "");
}

void Controller::start() {
  for (auto& [ns, scope] : scopes_) scope.start();
}

bool Controller::ready() const {
  return std::ranges::any_of(scopes_, [](const auto& entry) { return entry.second.synced(); });
}

void Controller::receive(const HttpRequest& request, const Respond& respond) {
  const auto route = parseRoute(request.path);
  const Respond counted = [this, respond](HttpResponse response) {
    metrics_.countReport(response.status);
    respond(std::move(response));
  };
  if (!route) return counted(refusal(404, "post reports to $TRAINING_REPORT_URL"));
  const auto scope = scopes_.find(scopes_.contains("") ? "" : route->ns);
  if (scope == scopes_.end()) return counted(refusal(404, "the controller does not watch this namespace"));
  scope->second.receive(*route, request, route->awaitsDirective ? respond : counted);
}

std::string Controller::metrics(bool leading) {
  JobMetrics series(loop_.now());
  std::size_t queueDepth = 0;
  for (const auto& [ns, scope] : scopes_) {
    queueDepth += scope.queueDepth();
    // A controller that has lost the lease would double the new leader's series with stale ones.
    if (leading) scope.addSeries(series);
  }
  return metrics_.render(leading, queueDepth, series.take());
}

}  // namespace trainingjob
