#pragma once

#include <deque>

#include "kube/transport.h"

namespace trainingjob::kube {

// A transport that keeps each request until the test answers it.
class ScriptedServer final : public Transport {
 public:
  struct Call {
    Request request;
    OnData onData;
    Done done;
  };

  void stream(const Request& request, OnData onData, Done done) override {
    calls.push_back({request, std::move(onData), std::move(done)});
  }

  // Answers the oldest.
  void answer(const Response& response) {
    const Done done = calls.at(0).done;
    calls.pop_front();
    done(response);
  }
  const Request& next() const { return calls.at(0).request; }

  std::deque<Call> calls;
};

}  // namespace trainingjob::kube
