#pragma once

#include "progress/report.h"
#include "supervisor/observer/socket_traffic.h"
#include "supervisor/system.h"

namespace trainingjob {

// Measures what the supervised processes use, from its own creation on. Only an observer can use it.
class VitalsMeter {
 public:
  VitalsMeter();

  // Fills in CPU use, idleness, stopped processes and /dev/shm.
  void measure(Vitals& vitals);

 private:
  std::int64_t newNetworkBytes(const std::vector<ProcessInfo>& processes);

  SteadyTime measuredAt_ = steadyNow();
  SteadyTime busyAt_ = measuredAt_;
  std::int64_t cpuTicks_ = 0;
  std::int64_t fileBytes_ = 0;
  std::int64_t interfaceBytes_ = 0;
  SocketTraffic sockets_;
};

}  // namespace trainingjob
