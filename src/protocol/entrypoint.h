#pragma once

#include "protocol/pod_settings.h"

// A container with no command keeps its image's entrypoint and its own args, so that it runs as it is if the supervisor
// cannot take it over. What the supervisor needs is then in variables. Pure.
namespace trainingjob {

inline constexpr const char* kEntrypointLibrary = "trainingjob-entrypoint.so";
inline constexpr const char* kLoaderVariable = "LD_AUDIT";
// The options of `run`, as a JSON list.
inline constexpr const char* kOptionsVariable = "TRAININGJOB_OPTIONS";

// Holds an argument that differs between attempts, with placeholders. The last argument has the number 1.
inline std::string argumentVariable(std::size_t fromTheEnd) {
  return "TRAININGJOB_ARGUMENT_" + std::to_string(fromTheEnd);
}

// Takes the container's first process, and returns the arguments of `run` that supervise it, with the variables that
// the image and the manifest would have given it.
Command superviseEntrypoint(Command first);

}  // namespace trainingjob
