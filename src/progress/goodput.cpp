#include "progress/goodput.h"

#include <algorithm>

namespace trainingjob {
namespace {

Goodput withAttempt(const Status& status, std::optional<Time> keptUntil, Time now) {
  Goodput total = status.records.goodput;
  const Attempt& attempt = status.records.attempt;
  if (!attempt.pods.placedTime) return total;
  const Seconds held = std::max(0s, std::chrono::round<Seconds>(now - *attempt.pods.placedTime));
  total.heldSeconds += held;
  total.gpuSeconds += held.count() * attempt.pods.gpus;
  if (attempt.run.firstStepTime && keptUntil) {
    total.keptSeconds += std::clamp(std::chrono::round<Seconds>(*keptUntil - *attempt.run.firstStepTime), 0s, held);
  }
  return total;
}

Seconds spareTime(const Status& status, Time now) {
  Seconds time = status.records.goodput.spareSeconds;
  for (const Standby& spare : status.records.standbys.pods) time += timeHeldBy(spare, status, now);
  return time;
}

}  // namespace

std::optional<double> goodputRatio(const Status& status, std::optional<Time> lastMove, Time now) {
  const Goodput total = withAttempt(status, lastMove, now);
  const Seconds held = total.heldSeconds + spareTime(status, now);
  if (held <= 0s) return std::nullopt;
  return toSeconds(total.keptSeconds) / toSeconds(held);
}

std::optional<Time> savedUntil(const Status& status) {
  const auto& saved = status.checkpoint;
  if (!saved || saved->attempt != status.attempt) return std::nullopt;
  // A save is seen some seconds after it was written. Its date is better, unless the storage's clock is wrong.
  const auto& firstStep = status.records.attempt.run.firstStepTime;
  const bool hasSoundDate = saved->stamp && firstStep && saved->stamp->modified >= *firstStep;
  return wholeSeconds(hasSoundDate ? std::min(saved->stamp->modified, saved->time) : saved->time);
}

double gpuHours(const Job& job, Time now) {
  const Goodput total = withAttempt(job.status, std::nullopt, now);
  return static_cast<double>(total.gpuSeconds + spareTime(job.status, now).count() * job.spec.totalGpus()) / 3600;
}

Seconds timeHeldBy(const Standby& spare, const Status& status, Time now) {
  int replicas = 0;
  for (const auto& [role, counts] : status.roles) replicas += counts.desired;
  return std::max(0s, std::chrono::round<Seconds>((now - spare.placedTime.value_or(now)) / std::max(replicas, 1)));
}

Goodput goodputAfterAttempt(const Status& status, Time now) {
  return withAttempt(status, status.phase == Phase::Succeeded ? status.progress.lastProgressTime : savedUntil(status),
                     now);
}

}  // namespace trainingjob
