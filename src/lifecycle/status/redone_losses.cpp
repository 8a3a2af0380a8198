#include "lifecycle/status/redone_losses.h"

#include <fmt/core.h>

namespace trainingjob {

void rememberLosses(Planning& p) {
  const auto& bands = p.seen.progress.losses().bands();
  // Another spec or size may rightly give other losses.
  if (!p.attempt.failed() || p.records.sizing.next || p.status.finished()) return p.nextRecords.earlierLosses.clear();
  if (!bands.empty() && p.seen.progress.attempt() == p.status.attempt) p.nextRecords.earlierLosses = bands;
}

void compareRedoneLosses(Planning& p) {
  const LossTrail& losses = p.seen.progress.losses();
  if (p.records.earlierLosses.empty() || !p.attempt.active() || p.seen.progress.attempt() != p.status.attempt ||
      losses.first().size() < LossTrail::kFirstReadings)
    return;
  const auto compared = compareLosses(std::exchange(p.nextRecords.earlierLosses, {}), losses);
  if (!compared || p.attempt.run.resumeFrom.empty()) return;
  if (!compared->isFarOff())
    return p.clearCondition("StateNotRestored", "LossMatches", "The redone steps' loss is as before");
  const std::string message = fmt::format(
      "From step {} the loss is {:.4g} to {:.4g}, where it was {:.4g} to {:.4g} before the restart. The script "
      "probably "
      "does not restore all of its state from {}; check the model, the optimizer and the schedule",
      losses.first().front().lastStep, compared->redone.low, compared->redone.high, compared->earlier.low,
      compared->earlier.high, p.attempt.run.resumeFrom);
  if (p.setCondition("StateNotRestored", true, "LossJumped", message)) p.warn("StateNotRestored", message);
}

}  // namespace trainingjob
