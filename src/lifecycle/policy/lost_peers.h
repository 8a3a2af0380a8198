#pragma once

#include "lifecycle/policy/verdict.h"

namespace trainingjob {

// Every replica that has failed has merely lost a peer, and `first` was the first. Returns the blame of that peer, if
// it has left the group with an exit 0, or hung until the others gave up on it.
std::optional<verdict::Blame> blameLostPeer(const Situation& s, const Group& group, const Member& first);

}  // namespace trainingjob
