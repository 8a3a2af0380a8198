#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "kube/loop.h"
#include "kube/transport.h"

namespace trainingjob::kube {

// Sends requests with bounded parallelism, and retries transient failures, honouring Retry-After.
// Every write must therefore be safe to repeat. Lanes take turns, so that none can hold up another.
class Client {
 public:
  static constexpr int kMaxInFlight = 64;
  static constexpr int kMaxInFlightPerLane = 24;
  static constexpr int kMaxTries = 4;
  // How long a write is taken to be on its way after an unclear answer.
  static constexpr Duration kTimeToLand = 200ms;

  struct Hooks {
    // Asked just before each write is sent. While it says no, writes fail as if the server were down.
    std::function<bool()> mayWrite = [] { return true; };
    std::function<void(const Request&, const Response&)> observe = [](const Request&, const Response&) {};
  };

  Client(Loop& loop, Transport& transport, Hooks hooks)
      : loop_(loop), transport_(transport), hooks_(std::move(hooks)) {}

  // Asked before each retry, with the last answer.
  using WorthRetrying = std::function<bool(const Response&)>;

  void send(const std::string& lane, Request request, Transport::Done done, WorthRetrying worthRetrying = {});
  // Tries once, since some of the body may have been passed on.
  void stream(const std::string& lane, Request request, Transport::OnData onData, Transport::Done done);

  bool writesHaveLanded() const { return writesInFlight_ == 0 && loop_.uptime() >= landingUntil_; }
  // Whether a request in that lane would have to wait behind others.
  bool backlogged(const std::string& lane) const;

 private:
  struct Call {
    Request request;
    Transport::Done done;
    Transport::OnData onData;
    int tries = 0;
    WorthRetrying worthRetrying;
    bool wasUnclear = false;
  };
  struct Lane {
    std::deque<Call> waiting;
    int inFlight = 0;
    bool inTurn = false;
  };

  void enqueue(const std::string& lane, Call call);
  void offerTurn(const std::string& name);
  void dispatch();
  void finish(const std::string& lane, Call call, Response response);

  Loop& loop_;
  Transport& transport_;
  Hooks hooks_;
  std::map<std::string, Lane> lanes_;
  std::deque<std::string> turns_;  // the lanes that could send now
  int inFlight_ = 0;
  int writesInFlight_ = 0;
  Duration landingUntil_{};
};

}  // namespace trainingjob::kube
