#pragma once

#include <string>
#include <string_view>

#include "api/cause.h"

namespace trainingjob {

// Only this much of the end of a log is read.
inline constexpr std::size_t kMaxLogBytes = std::size_t{64} * 1024;

// A shell's exit codes for a command that it cannot start.
inline constexpr int kNotExecutable = 126;
inline constexpr int kNoSuchCommand = 127;

// Why a container ended. `reason` is Kubernetes' word for it, such as Error, OOMKilled or StartError.
// Takes time linear in the log, whatever bytes it holds.
Diagnosis diagnoseExit(int exitCode, std::string_view reason, std::string_view log);

// Whether a traceback or an abort is about the last thing in the log, with no step after it.
bool endsInError(std::string_view log);
// The same for the traceback of a thread or a multiprocessing child, if it runs through the user's own code.
bool endsInErrorOfAWorker(std::string_view log);

}  // namespace trainingjob
