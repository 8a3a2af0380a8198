#pragma once

#include <optional>
#include <string>

#include "api/status.h"

namespace trainingjob {

// Whether the candidate is the better one to resume from.
bool supersedes(const Checkpoint& candidate, const std::optional<Checkpoint>& current);

// Whether the path is the directory or lies under it, with no ".." to lead out again. Both may be URIs.
bool liesUnder(const std::string& path, const std::string& directory);

}  // namespace trainingjob
