#pragma once

#include "base/json.h"
#include "network.h"
#include "protocol/report.h"

namespace trainingjob::simulation {

// How a supervisor hears its directives: in the answers to its reports, and by a request that it keeps open.
class DirectivePoll {
 public:
  DirectivePoll(Universe& universe, Network& network, const Container& container,
                std::function<void(const Directive&)> obey)
      : universe_(universe), network_(network), container_(container), obey_(std::move(obey)) {}

  void start() {
    if (!container_.running) return;
    const auto onOver = [this](int status) {
      if (status == 200) return start();
      later(universe_, container_, 1s, 2s, [this] { start(); });
    };
    if (!network_.reaches(container_)) return onOver(0);
    network_.send(container_, {.route = kDirectiveRoute,
                               .body = last_ ? dumpJson(directiveToJson(*last_)) : "{}",
                               .onAnswer = [this](const HttpResponse& response) { hear(response); },
                               .onOver = onOver});
  }

  void hear(const HttpResponse& response) {
    std::optional<Directive> directive;
    if (response.status == 200) directive = parseAnswer(response.body).directive;
    if (response.status == 409) directive = {Directive::Order::Exit};
    if (!directive || !container_.running) return;
    last_ = {.order = directive->order, .attempt = directive->attempt, .peerLost = directive->peerLost};
    obey_(*directive);
  }

 private:
  Universe& universe_;
  Network& network_;
  const Container& container_;
  std::function<void(const Directive&)> obey_;
  std::optional<Directive> last_;  // without its values
};

}  // namespace trainingjob::simulation
