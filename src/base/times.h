#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace trainingjob {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using Seconds = std::chrono::seconds;
using Time = std::chrono::sys_time<Duration>;

// RFC 3339, in UTC. The fraction is left out when it is zero, and otherwise has six digits.
std::string formatTime(Time time);
// RFC 3339 with six digits of fraction, always: the only form that a Kubernetes MicroTime accepts.
std::string formatMicroTime(Time time);
std::optional<Time> parseTime(std::string_view text);

// For people: "45s", "3m20s", "2h05m", "3d04h".
std::string formatDuration(Duration duration);

inline Time wholeSeconds(Time time) { return std::chrono::floor<Seconds>(time); }
inline double toSeconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// first, 2 x first, 4 x first ... up to longest. `doublings` counts from 0.
Duration exponentialDelay(Duration first, int doublings, Duration longest);

}  // namespace trainingjob
