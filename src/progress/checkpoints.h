#pragma once

#include <optional>

#include "api/status.h"

namespace trainingjob {

struct CheckpointPlace {
  std::string_view path;
  std::optional<std::int64_t> step;
};

// The one order of checkpoints: which is further on in training. Unordered where they do not both say.
std::partial_ordering compareCheckpoints(const CheckpointPlace& a, const CheckpointPlace& b);

// Whether the candidate is the better one to resume from.
bool supersedes(const Checkpoint& candidate, const std::optional<Checkpoint>& current);

}  // namespace trainingjob
