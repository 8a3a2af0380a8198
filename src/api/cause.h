#pragma once

#include <cstddef>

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
};
template <>
inline constexpr auto kNames<Cause> =
    std::array{"Unknown",  "Preempted", "Transient",   "Stalled",          "SharedMemory",
               "Hardware", "Permanent", "OutOfMemory", "DeviceOutOfMemory"};

enum class Action { Restart, Fail };
template <>
inline constexpr auto kNames<Action> = std::array{"Restart", "Fail"};

}  // namespace trainingjob
