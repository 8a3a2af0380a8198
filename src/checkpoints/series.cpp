#include "checkpoints/series.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "base/paths.h"
#include "base/text.h"

namespace trainingjob {
namespace {

std::optional<std::int64_t> epochIn(std::string_view path) {
  // timm writes recovery-EPOCH-BATCH.
  static const RE2 named(R"((?i)(?:epoch[-_=]?|recovery-)(\d+)[^/]*/?$)");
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

TrainingOrder trainingOrderOf(const CheckpointPlace& place) { return {epochIn(place.path), place.step}; }

bool supersedes(const Checkpoint& candidate, const std::optional<Checkpoint>& current) {
  if (!current) return true;
  const auto order = compareSaved(candidate, *current);
  const bool later = candidate.time > current->time;
  const bool elsewhere = !isSamePath(candidate.path, current->path);
  if (candidate.stamp || current->stamp) {
    // The clocks of two attempts' nodes may disagree.
    if (candidate.stamp && candidate.attempt != current->attempt)
      return candidate.attempt > current->attempt && (elsewhere || candidate.stamp != current->stamp);
    if (candidate.time < current->time) return false;
    if (candidate.stamp && current->stamp) {
      const auto byDate = candidate.stamp->modified <=> current->stamp->modified;
      return std::is_gt(byDate) || (std::is_eq(byDate) && elsewhere && std::is_gt(order));
    }
    // The disk confirms a report, or the script repeats what it has loaded.
    if (!elsewhere && (candidate.stamp || std::is_eq(order))) return candidate.stamp.has_value();
    if (candidate.attempt > current->attempt) return true;
  }
  if (std::is_gt(order) || std::is_lt(order)) return std::is_gt(order);
  if (order == std::partial_ordering::unordered) return later && (elsewhere || !current->step);
  // Another attempt's save of the same step is no progress, or a crash loop would never end.
  return later && elsewhere && candidate.attempt == current->attempt;
}

std::string seriesOf(std::string_view path) {
  const std::size_t nameStart = path.rfind('/') + 1;
  std::string series(path.substr(0, nameStart));
  std::ranges::copy_if(path.substr(nameStart), std::back_inserter(series), std::not_fn(isDigit));
  return series;
}

bool isLikeAny(std::string_view path, const std::vector<Checkpoint>& others) {
  const auto formOf = [](std::string_view any) {
    std::string form = plainPath(any);
    std::erase_if(form, isDigit);
    return form;
  };
  const std::string form = formOf(path);
  return std::ranges::any_of(others, [&](const Checkpoint& other) { return formOf(other.path) == form; });
}

std::optional<std::int64_t> stepNamedIn(std::string_view path) {
  static const RE2 named(R"((?:step|iter|checkpoint)[-_=]?(\d+)[^/]*/?$)");
  std::int64_t step = 0;
  return RE2::PartialMatch(path, named, &step) ? std::optional(step) : std::nullopt;
}

bool countsSteps(std::string_view path) {
  return !epochIn(path) || path.find("step", path.rfind('/') + 1) != std::string_view::npos;
}

bool followsDivergence(const Checkpoint& save, const std::vector<Divergence>& divergences) {
  return std::ranges::any_of(divergences, [&](const Divergence& divergence) {
    // A much lower number may count epochs or saves, so the date decides for it.
    const bool isEarlierByStep =
        save.step && save.step <= divergence.lastFiniteStep && *save.step >= *divergence.lastFiniteStep * 9 / 10;
    const bool isEarlierByTime = (save.stamp ? save.stamp->modified : save.time) < divergence.lastFiniteTime;
    return save.attempt == divergence.attempt && !isEarlierByStep && !isEarlierByTime;
  });
}

void addReported(std::vector<Checkpoint>& reported, const Checkpoint& checkpoint) {
  constexpr std::size_t kMaxKept = 4;
  std::erase_if(reported, [&](const Checkpoint& known) { return known.path == checkpoint.path; });
  reported.push_back(checkpoint);
  if (reported.size() > kMaxKept) reported.erase(reported.begin());
}

Checkpoint asReported(Checkpoint found, const std::vector<Checkpoint>& reported) {
  for (const Checkpoint& known : reported) {
    if (!isSamePath(known.path, found.path)) continue;
    found.path = known.path;
    if (known.attempt == found.attempt && known.step) found.step = known.step;
  }
  return found;
}

}  // namespace trainingjob
