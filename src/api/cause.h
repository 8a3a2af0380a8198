#pragma once

#include <cstddef>
#include <string>

#include "api/enum_names.h"

namespace trainingjob {

inline constexpr std::size_t kMaxMessageBytes = 1024;

// The kind of a failure, which decides what is done about it.
enum class Cause {
  Unknown,
  Preempted,
  Transient,
  Stalled,
  SharedMemory,
  Hardware,
  Permanent,
  OutOfMemory,
  DeviceOutOfMemory,
  Diverged,
};
template <>
inline constexpr auto kNames<Cause> =
    std::array{"Unknown",  "Preempted", "Transient",   "Stalled",           "SharedMemory",
               "Hardware", "Permanent", "OutOfMemory", "DeviceOutOfMemory", "Diverged"};

struct Diagnosis {
  Cause cause = Cause::Unknown;
  // The line that gave the verdict, or the best there is: printable, and at most kMaxMessageBytes.
  std::string message;
  // What a replica says when it loses a peer, so the real failure may be another replica's.
  bool lostPeer = false;
  // Its supervisor gave up before it was told to start the command.
  bool wasUndirected = false;
  // It gave up waiting for a peer, which may hang.
  bool timedOut = false;
};

enum class Action { Restart, Fail, AvoidNode };
template <>
inline constexpr auto kNames<Action> = std::array{"Restart", "Fail", "AvoidNode"};

}  // namespace trainingjob
