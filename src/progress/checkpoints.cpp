#include "progress/checkpoints.h"

#include <re2/re2.h>

namespace trainingjob {
namespace {

std::optional<std::int64_t> epochIn(std::string_view path) {
  static const RE2 named(R"((?i)epoch[-_=]?(\d+)[^/]*/?$)");
  std::int64_t epoch = 0;
  return RE2::PartialMatch(path, named, &epoch) ? std::optional(epoch) : std::nullopt;
}

}  // namespace

std::partial_ordering compareCheckpoints(const CheckpointPlace& a, const CheckpointPlace& b) {
  // Beside an epoch, a step may count from the start of that epoch.
  const auto epochs = std::pair(epochIn(a.path), epochIn(b.path));
  if (epochs.first && epochs.second && epochs.first != epochs.second) return epochs.first <=> epochs.second;
  if (!a.step || !b.step) return std::partial_ordering::unordered;
  return a.step <=> b.step;
}

bool supersedes(const Checkpoint& candidate, const std::optional<Checkpoint>& current) {
  if (!current) return true;
  const auto order = compareCheckpoints({candidate.path, candidate.step}, {current->path, current->step});
  if (std::is_gt(order) || std::is_lt(order)) return std::is_gt(order);
  const bool later = candidate.time > current->time;
  const bool elsewhere = candidate.path != current->path;
  if (order == std::partial_ordering::unordered) return later && (elsewhere || !current->step);
  // Another attempt's save of the same step is no progress, or a crash loop would never end.
  return later && elsewhere && candidate.attempt == current->attempt;
}

}  // namespace trainingjob
