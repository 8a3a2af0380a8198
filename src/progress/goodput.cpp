#include "progress/goodput.h"

#include <algorithm>

namespace trainingjob {
namespace {

Goodput withAttempt(const Status& status, std::optional<Time> keptUntil, Time now) {
  Goodput total = status.goodput;
  const AttemptState& attempt = status.attemptState;
  if (!attempt.pods.placedTime) return total;
  const Seconds held = std::max(0s, std::chrono::round<Seconds>(now - *attempt.pods.placedTime));
  total.held += held;
  if (attempt.run.firstStepTime && keptUntil) {
    total.kept += std::clamp(std::chrono::round<Seconds>(*keptUntil - *attempt.run.firstStepTime), 0s, held);
  }
  return total;
}

}  // namespace

std::optional<double> goodputRatio(const Status& status, std::optional<Time> lastMove, Time now) {
  const Goodput total = withAttempt(status, lastMove, now);
  if (total.held <= 0s) return std::nullopt;
  return toSeconds(total.kept) / toSeconds(total.held);
}

void closeGoodputAccount(Status& status, Time now) {
  std::optional<Time> keptUntil;
  if (status.checkpoint && status.checkpoint->attempt == status.attempt) keptUntil = status.checkpoint->time;
  if (status.phase == Phase::Succeeded) keptUntil = status.progress.lastProgressTime;
  status.goodput = withAttempt(status, keptUntil, now);
  status.attemptState.pods.placedTime.reset();
}

}  // namespace trainingjob
