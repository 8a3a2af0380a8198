#pragma once

#include <optional>
#include <utility>

#include "api/divergence.h"
#include "api/status.h"

namespace trainingjob {

struct CheckpointPlace {
  std::string_view path;
  std::optional<std::int64_t> step;
};

// Which is further on in training, by their numbers. Unordered where they do not both say.
std::partial_ordering compareCheckpoints(const CheckpointPlace& a, const CheckpointPlace& b);
inline std::partial_ordering compareSaved(const Checkpoint& a, const Checkpoint& b) {
  return compareCheckpoints(CheckpointPlace{a.path, a.step}, CheckpointPlace{b.path, b.step});
}
// The same for saves of one series, as a key to sort by.
using TrainingOrder = std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>;
TrainingOrder trainingOrderOf(const CheckpointPlace& place);

// Whether the candidate is the better one to resume from: the later attempt's, and within one attempt the one
// written later. Where nobody has seen them on the disk, it is the one with the higher number.
bool supersedes(const Checkpoint& candidate, const std::optional<Checkpoint>& current);

// The same for all the saves that one line of a script writes.
std::string seriesOf(std::string_view path);
bool isLikeAny(std::string_view path, const std::vector<Checkpoint>& others);
// Such as the 5000 in checkpoint-5000.
std::optional<std::int64_t> stepNamedIn(std::string_view path);
// Whether the number in a save's name is comparable to the steps that its script prints.
bool countsSteps(std::string_view path);
// Whether the save may hold the weights of a model that had diverged.
bool followsDivergence(const Checkpoint& save, const std::vector<Divergence>& divergences);
// Saves of one series are of about one size, so this hints at a torn one.
inline bool isMuchSmaller(const SaveStamp& save, const SaveStamp& other) { return save.bytes < other.bytes / 10 * 9; }

// Keeps the last few that a script has reported, each path once.
void addReported(std::vector<Checkpoint>& reported, const Checkpoint& checkpoint);
// A save that a supervisor has found, with the script's own spelling and step if it has reported that one.
Checkpoint asReported(Checkpoint found, const std::vector<Checkpoint>& reported);

}  // namespace trainingjob
