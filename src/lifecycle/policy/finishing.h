#pragma once

#include "lifecycle/policy/verdict.h"

// Whether the chief's exit 0 means that the job has succeeded. In doubt, it does not.
namespace trainingjob {

// Returns Complete once the chief has exited 0, and it is certain that no peer's failure came first.
std::optional<Verdict> chiefExit(const Situation& s, const Group& group);

// Stops a Completing attempt on late news of a failure that came, or may have come, before the chief's exit.
std::optional<Verdict> doubtfulFinish(const Situation& s, const Group& group);

// What a Completing attempt still has to do.
struct Completion {
  std::vector<PodId> podsToDelete;
  std::optional<std::string> success;  // the message, once nothing is left to wait for
  bool isInGrace = false;
};
Completion completionOf(const Situation& s, const Group& group);

}  // namespace trainingjob
