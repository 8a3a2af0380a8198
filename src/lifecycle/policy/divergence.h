#pragma once

#include "lifecycle/policy/verdict.h"

// What is done about a loss or a gradient that is no longer finite.
namespace trainingjob {

// Returns the stretch without finite numbers that the attempt is in, or ended in.
std::optional<Divergence> divergenceOf(const Situation& s);

// Whether that stretch is too long to pass, or the chief has finished in it.
bool hasDiverged(const Situation& s, const Divergence& stretch);
std::string describe(const Divergence& stretch);

// Stops an attempt that has diverged. It comes before the chief's exit, which is then no success.
std::optional<Verdict> divergence(const Situation& s, const Group& group);

// Whether the attempt has diverged at about the step at which an earlier one did.
bool divergedThereBefore(const Status& status);

}  // namespace trainingjob
