#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api/cause.h"

namespace trainingjob {

struct SharedMemoryUse {
  std::int64_t used = 0;
  std::int64_t size = 0;

  double ratio() const { return size > 0 ? static_cast<double>(used) / static_cast<double>(size) : 0; }
  bool full() const { return ratio() >= 0.99; }
};

// What the supervisor says in a termination message. A running pod's supervisor can be of an earlier release
// than the controller, so the format can only be added to.
struct LastWords {
  bool toldToStop = false;  // by the kubelet, before the command ended
  SharedMemoryUse sharedMemory;
  double cpuCores = 0;
  std::optional<Diagnosis> diagnosis;  // of a command that failed
};

// The program's own message if it wrote one, then the error, then one line of JSON.
std::string formatTerminationMessage(const std::string& ownMessage, const LastWords& words);

// Leaves the program's own message in `message`. Empty when no supervisor wrote it.
std::optional<LastWords> takeLastWords(std::string& message);

}  // namespace trainingjob
