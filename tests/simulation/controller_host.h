#pragma once

#include "api_server.h"
#include "server/http.h"

namespace trainingjob::simulation {

// Runs the real controller behind a bad network, and starts it afresh after each crash.
// A request that is carried out at all is carried out within 150 ms.
class ControllerHost {
 public:
  ControllerHost(Universe& universe, ApiServer& server, Referee& referee);

  void crash();
  // Calls `done` with the status of the answer at the moment it is given, unless the controller crashes first.
  void report(const PodObject& pod, const std::string& body, const std::function<void(int)>& done);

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
  std::shared_ptr<Process> process_;  // null while it is down
};

}  // namespace trainingjob::simulation
