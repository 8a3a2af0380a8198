#include "network.h"

#include "base/text.h"

namespace trainingjob::simulation {

struct Network::Exchange {
  const Container& from;
  Post post;
  bool over = false;

  void end(int status) {
    if (!std::exchange(over, true)) post.onOver(status);
  }
};

Network::Network(Universe& universe, ControllerHost& controller)
    : universe_(universe),
      controller_(controller),
      lossPercent_(universe.faultRate(25)),
      latePercent_(universe.faultRate(25)) {}

void Network::send(const Container& from, Post post) {
  const auto exchange = std::make_shared<Exchange>(Exchange{from, std::move(post)});
  travel(exchange, [this, exchange] { deliver(exchange); });
}

void Network::travel(const std::shared_ptr<Exchange>& exchange, std::function<void()> arrive) {
  const bool lost = !reaches(exchange->from) || universe_.fault(lossPercent_);
  const bool late = !lost && universe_.fault(latePercent_);
  if (lost || late) later(universe_, exchange->from, 100ms, 3s, [exchange] { exchange->end(0); });
  if (!lost) universe_.loop.after(universe_.between(1ms, late ? 12s : 10ms), std::move(arrive));
}

void Network::deliver(const std::shared_ptr<Exchange>& exchange) {
  const Post& post = exchange->post;
  const auto onAnswer = [this, exchange, arrivedAt = universe_.loop.now()](const HttpResponse& response) {
    const Post& post = exchange->post;
    universe_.tell("  {} posted {} {}: {} {}", exchange->from.pod->name, post.route, post.body, response.status,
                   trim(response.body));
    if (response.status == 200) post.onTaken(arrivedAt);
    travel(exchange, [exchange, response] {
      if (exchange->from.nodeLost) return;
      exchange->post.onAnswer(response);
      exchange->end(response.status);
    });
  };
  controller_.receive(post.route, exchange->from.token, post.body, onAnswer);
}

}  // namespace trainingjob::simulation
