#pragma once

#include "lifecycle/policy/verdict.h"

// A rank gives up on its rendezvous when a peer does not come. That is not its fault, and spends no limit.
namespace trainingjob {

// A trainer that had not started when the replica failed. Null if there is none, or if the failure stands by itself.
const Member* latePeerOf(const Situation& s, const Group& group, const Member& failed);

// Lets a peer that is on its way arrive, and then has all start again. Returns nothing while it waits.
std::optional<Verdict> startAgainWith(const Situation& s, const Member& late, const Member& failed);

}  // namespace trainingjob
