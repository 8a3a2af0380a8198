#include "lifecycle/policy/divergence.h"

#include <fmt/core.h>

#include "api/timing.h"
#include "lifecycle/policy/blame.h"

namespace trainingjob {

std::optional<Divergence> divergenceOf(const Situation& s) {
  if (s.seen.progress.attempt() != s.status.attempt) return std::nullopt;
  const Exit* exit = exitOfChief(s);
  std::optional<Divergence> stretch = exit != nullptr && exit->exitReport ? exit->exitReport->divergence : std::nullopt;
  const auto& stored = s.records.recovery.divergences;
  // A new leader may hear nothing more before the chief exits.
  if (!stretch && !s.seen.progress.hasNumbers() && !stored.empty() && stored.back().attempt == s.status.attempt) {
    stretch = stored.back();
    stretch->readings = 2;
    stretch->lossIsLost = true;
  }
  if (!stretch) return s.seen.progress.divergence();
  stretch->attempt = s.status.attempt;
  return stretch;
}

bool hasDiverged(const Situation& s, const Divergence& stretch) {
  if (stretch.lasts()) return true;
  const Exit* exit = exitOfChief(s);
  const bool hasFinished = exit != nullptr && exit->unprompted && exit->code == 0;
  // Where a step is a whole epoch, twenty of them can take days.
  const bool tookLong = stretch.readings >= 3 && stretch.lastFiniteStep && s.reached(stretch.lastFiniteTime + kLongRun);
  return stretch.taintsSaves() && (hasFinished || tookLong);
}

std::string describe(const Divergence& stretch) {
  return fmt::format("The {} has been NaN or infinite{}{}", stretch.lossIsLost ? "loss" : "gradient's norm",
                     stretch.step ? fmt::format(" since step {}", *stretch.step) : "",
                     stretch.lastFiniteStep ? fmt::format("; it was finite at step {}", *stretch.lastFiniteStep) : "");
}

std::optional<Verdict> divergence(const Situation& s, const Group& group) {
  if (s.spec.recovery.onDivergence == OnDivergence::Ignore) return std::nullopt;
  const auto stretch = divergenceOf(s);
  if (!stretch || !hasDiverged(s, *stretch)) return std::nullopt;
  return verdict::Blame{failureOf(s, group.front(), {Cause::Diverged, describe(*stretch)})};
}

bool divergedThereBefore(const Status& status) {
  constexpr std::int64_t kLeastMargin = 100;
  const auto& all = status.records.recovery.divergences;
  if (all.size() < 2) return false;
  const std::int64_t before = all[all.size() - 2].step.value_or(0);
  return all.back().step.value_or(0) <= before + std::max(kLeastMargin, before / 20);
}

}  // namespace trainingjob
