#pragma once

#include <string>
#include <string_view>

namespace trainingjob::ray {

// Returns the host name of the worker whose actor or task raised the driver's error, or nothing if it was the chief's.
// `nodes` is the text of kRayNodesFile. Pure.
std::string hostOfFailedActor(std::string_view output, std::string_view error, std::string_view nodes);

}  // namespace trainingjob::ray
