#include "progress/checkpoints.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace trainingjob {
namespace {

std::vector<std::string_view> segmentsOf(std::string_view path) {
  auto segments = split(path, '/');
  std::erase_if(segments, [](std::string_view segment) { return segment.empty() || segment == "."; });
  return segments;
}

}  // namespace

static std::optional<std::int64_t> epochIn(std::string_view path) {
  static const RE2 named(R"((?i)epoch[-_=]?(\d+)[^/]*/?$)");
  std::int64_t epoch = 0;
  return RE2::PartialMatch(path, named, &epoch) ? std::optional(epoch) : std::nullopt;
}

bool supersedes(const Checkpoint& candidate, const std::optional<Checkpoint>& current) {
  if (!current) return true;
  // Beside an epoch, a step may count from the start of that epoch.
  const auto epochs = std::pair(epochIn(candidate.path), epochIn(current->path));
  if (epochs.first && epochs.second && epochs.first != epochs.second) return epochs.first > epochs.second;
  const bool later = candidate.time > current->time;
  const bool elsewhere = candidate.path != current->path;
  if (!candidate.step || !current->step) return later && (elsewhere || !current->step);
  if (candidate.step != current->step) return candidate.step > current->step;
  // Another attempt's save of the same step is no progress, or a crash loop would never end.
  return later && elsewhere && candidate.attempt == current->attempt;
}

bool liesUnder(const std::string& path, const std::string& directory) {
  const auto inner = segmentsOf(path);
  const auto outer = segmentsOf(directory);
  if (path.starts_with('/') != directory.starts_with('/')) return false;
  const auto [outerRest, innerRest] = std::ranges::mismatch(outer, inner);
  return outerRest == outer.end() && std::find(innerRest, inner.end(), "..") == inner.end();
}

}  // namespace trainingjob
