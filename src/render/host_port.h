#pragma once

#include "base/json.h"
#include "launch/launch.h"

namespace trainingjob {

// On the host's network, declares the port that the replica listens on. The scheduler then puts no other pod with that
// port on its node, so a peer that connects there cannot reach another job.
void reserveHostPort(const Spec& spec, const PodIdentity& identity, Json& podSpec);

}  // namespace trainingjob
