#pragma once

#include "lifecycle/policy/verdict.h"

// What the spec itself ends.
namespace trainingjob {

// The pods of another spec cannot be judged by this one.
std::optional<Verdict> editedSpec(const Situation& s, const Group& group);
std::optional<Verdict> suspension(const Situation& s, const Group& group);
std::optional<Verdict> deadline(const Situation& s, const Group& group);

// Returns when activeDeadlineSeconds runs out. Empty if it is not set, or its clock stands still.
std::optional<Time> deadlineOf(const Situation& s);

// Fails a job whose pods can never be made or started.
std::optional<Verdict> invalidTemplate(const Situation& s, const Group& group);

}  // namespace trainingjob
