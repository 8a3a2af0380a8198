#pragma once

#include <sys/types.h>

#include "progress/report.h"
#include "supervisor/system.h"

namespace trainingjob {

// Measures what the supervised processes use.
class VitalsMeter {
 public:
  // Fills in CPU use, idleness, stopped processes and /dev/shm.
  void measure(Vitals& vitals);

 private:
  SteadyTime measuredAt_ = steadyNow();
  SteadyTime busyAt_ = steadyNow();
  std::int64_t cpuTicks_ = 0;
  std::int64_t bytesMoved_ = 0;
};

SharedMemoryUse measureSharedMemory();

}  // namespace trainingjob
