// What the variables of a Ray job and its supervisors agree on.
#pragma once

namespace trainingjob {

// A folder that every Ray pod may write, and what its supervisor puts there.
inline constexpr const char* kRayFolder = "/.trainingjob-ray";
inline constexpr const char* kRayTokenFile = "/.trainingjob-ray/token";
inline constexpr const char* kRayNodesFile = "/.trainingjob-ray/nodes";  // in the chief: lines ADDRESS HOST
// The name of the chief's process that has workers join.
inline constexpr const char* kRayAdmitter = "ray-admitter";

inline constexpr const char* kRayHeadVariable = "TRAININGJOB_RAY_HEAD";  // since the user may set RAY_ADDRESS
inline constexpr const char* kRayOwnHostVariable = "TRAININGJOB_RAY_HOST";
inline constexpr const char* kRayHostsVariable = "TRAININGJOB_RAY_HOSTS";  // of all, between commas
inline constexpr const char* kRayGpusVariable = "TRAININGJOB_RAY_GPUS";    // unset where Ray must count them

}  // namespace trainingjob
