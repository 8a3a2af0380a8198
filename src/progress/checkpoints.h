#pragma once

#include <optional>

#include "api/status.h"

namespace trainingjob {

// Whether the candidate is the better one to resume from.
bool supersedes(const Checkpoint& candidate, const std::optional<Checkpoint>& current);

}  // namespace trainingjob
