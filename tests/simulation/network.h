#pragma once

#include "container.h"
#include "controller_host.h"

namespace trainingjob::simulation {

// Carries pods' requests to the controller. A request or its answer can be lost, or so late that others overtake it.
class Network {
 public:
  using OnAnswer = std::function<void(const HttpResponse&)>;
  struct Post {
    std::string route;  // below the job's
    std::string body;
    // At the moment that the controller answers 200, whether or not the pod hears of it.
    std::function<void(Time arrivedAt)> onTaken = [](Time) {};
    // If the answer arrives, which can be after `onOver`.
    OnAnswer onAnswer = [](const HttpResponse&) {};
    // Once, when the pod has its answer or stops waiting for it. The status is 0 with no answer.
    std::function<void(int status)> onOver = [](int) {};
  };

  Network(Universe& universe, ControllerHost& controller);

  bool reaches(const Container& container) const {
    return !container.nodeLost && universe_.loop.now() >= container.cutOffUntil;
  }
  void send(const Container& from, Post post);

 private:
  struct Exchange;

  void deliver(const std::shared_ptr<Exchange>& exchange);
  void travel(const std::shared_ptr<Exchange>& exchange, std::function<void()> arrive);

  Universe& universe_;
  ControllerHost& controller_;
  int lossPercent_;
  int latePercent_;
};

}  // namespace trainingjob::simulation
