#pragma once

#include "api_server.h"
#include "server/http.h"

namespace trainingjob::simulation {

// Runs the real controller behind a bad network, and starts it afresh after each crash.
// A request that is carried out at all is carried out within 150 ms.
class ControllerHost {
 public:
  ControllerHost(Universe& universe, ApiServer& server, Referee& referee);
  ~ControllerHost();

  void crash();
  // A pod's POST. Calls `done` with the answer at the moment it is given, or with status 0 if the controller is down
  // or crashes first.
  void receive(const std::string& route, const std::string& token, const std::string& body, Respond done);

 private:
  class Process;
  // In percent.
  struct FaultRates {
    int crash;      // of writes
    int refusal;    // of requests
    int lostReply;  // of requests
    int staleness;  // of events
    int cut;        // of events
    int outage;     // of requests
  };

  void start();

  Universe& universe_;
  ApiServer& server_;
  Referee& referee_;
  FaultRates rates_;
  Time outageEnd_;
  std::shared_ptr<Process> process_;   // null while it is down
  std::map<int, Respond> unanswered_;  // pods' requests, by their number
  int requests_ = 0;
};

}  // namespace trainingjob::simulation
