#pragma once

#include <string>

#include "kube/client.h"

namespace trainingjob::kube {

struct ObjectReference {
  std::string apiVersion;
  std::string kind;
  std::string ns;
  std::string name;
  std::string uid;
};

// Writes Events as best it can. When too many are waiting, in all or about one object, it drops new ones, which
// the log still shows.
class EventRecorder {
 public:
  EventRecorder(Loop& loop, Client& client, std::string component)
      : loop_(loop), client_(client), component_(std::move(component)) {}

  void record(const ObjectReference& about, bool warning, const std::string& reason, const std::string& message);

 private:
  struct Waiting {
    std::string ns;
    std::string uid;
    Duration givesWayUntil;
    Request request;
  };

  void sendMore();

  Loop& loop_;
  Client& client_;
  std::string component_;
  std::deque<Waiting> waiting_;
  std::map<std::string, int> waitingAbout_;
  int inFlight_ = 0;
  bool pausing_ = false;
  std::int64_t lastStamp_ = 0;
};

}  // namespace trainingjob::kube
