#include "lifecycle/stages/divergence_record.h"

#include "api/timing.h"
#include "checkpoints/series.h"
#include "lifecycle/policy/divergence.h"

namespace trainingjob {
namespace {

constexpr std::size_t kMaxDivergencesKept = 8;

// Leaves out what changes with each reading, which would have the status written each time.
Divergence borderOf(const Divergence& stretch, Time now) {
  if (stretch.lastFiniteTime != Time())
    return {stretch.attempt, stretch.step, stretch.lastFiniteStep, stretch.lastFiniteTime};
  // Whoever watched may only just have taken over, and must not condemn the whole attempt.
  return {stretch.attempt, stretch.step, stretch.step ? Step(*stretch.step - 1) : std::nullopt, now - kLongestOutage};
}

std::optional<Checkpoint> lastGoodSave(const Situation& s) {
  std::optional<Checkpoint> good = s.attempt.run.givenCheckpoint;
  const auto consider = [&](const std::optional<Checkpoint>& save) {
    if (save && !followsDivergence(*save, s.records.recovery.divergences) && supersedes(*save, good)) good = save;
  };
  for (const Checkpoint& save : s.seen.progress.checkpoints()) consider(save);
  consider(s.status.previousCheckpoint);
  consider(s.status.checkpoint);
  return good;
}

}  // namespace

void recordDivergence(Planning& p) {
  if (p.job.status.finished() || p.seen.progress.attempt() != p.status.attempt) return;
  const auto stretch = divergenceOf(p);
  auto& known = p.nextRecords.recovery.divergences;
  const bool isKnown = !known.empty() && known.back().attempt == p.status.attempt;
  if (!stretch) {
    if (!p.seen.progress.hasNumbers() || !p.attempt.active()) return;
    if (isKnown) known.pop_back();
    return p.clearCondition("Diverged", "Finite", "The loss is finite again");
  }
  const bool diverged = hasDiverged(p, *stretch);
  if (diverged && p.setCondition("Diverged", true, "NotFinite", describe(*stretch)))
    p.warn("Diverged", describe(*stretch));
  if (isKnown || !stretch->taintsSaves() || p.spec.recovery.onDivergence == OnDivergence::Ignore) return;
  known.push_back(borderOf(*stretch, p.now));
  if (known.size() > kMaxDivergencesKept) known.erase(known.begin());
  p.nextRecords.recovery.lastGoodCheckpoint = lastGoodSave(p);
}

void withdrawTaintedSaves(Planning& p) {
  const auto& divergences = p.records.recovery.divergences;
  if (divergences.empty() || (p.attempt.active() && !p.status.finished())) return;
  const auto isTainted = [&](const std::optional<Checkpoint>& save) {
    return save && followsDivergence(*save, divergences);
  };
  Status& status = p.next;
  if (isTainted(status.previousCheckpoint)) status.previousCheckpoint.reset();
  if (isTainted(status.checkpoint)) {
    status.checkpoint = std::exchange(status.previousCheckpoint, std::nullopt);
    if (!status.checkpoint) status.checkpoint = p.records.recovery.lastGoodCheckpoint;
  }
  // Only the chief can see which good save is left, and no scan follows a job's end.
  const auto* heard = p.seen.progress.heartbeatOf(p.spec.chief());
  const auto& left = heard != nullptr ? heard->vitals.goodSave : std::nullopt;
  if (left && left->attempt == status.attempt && !isTainted(left) && liesUnder(left->path, p.spec.checkpoint.dir)) {
    status.checkpoint = left;
    status.previousCheckpoint.reset();
  }
}

}  // namespace trainingjob
