#pragma once

#include <string>
#include <string_view>

#include "base/times.h"

// Small wrappers of system calls. None throws.
namespace trainingjob {

using SteadyTime = std::chrono::steady_clock::time_point;

inline SteadyTime steadyNow() { return std::chrono::steady_clock::now(); }
inline Time wallNow() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
inline Duration since(SteadyTime then) { return std::chrono::ceil<Duration>(steadyNow() - then); }

// Up to 64 KiB. Empty when it cannot be read.
std::string readSmallFile(const std::string& path);
std::string readToEnd(int descriptor);
bool writeAll(int descriptor, std::string_view bytes);

// Whether there is something to read, or the other end was closed, within the time.
bool awaitReadable(int descriptor, Duration timeout);

}  // namespace trainingjob
