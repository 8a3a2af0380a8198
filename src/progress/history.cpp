#include "progress/history.h"

#include <algorithm>

#include "checkpoints/series.h"
#include "progress/goodput.h"

namespace trainingjob {

namespace {

// What the attempt was given counts only as far as its own steps bear that out.
Step firstStepOf(const Run& run) {
  const Step given = run.resumeFrom.empty() ? 0 : countsSteps(run.resumeFrom) ? run.resumeStep : std::nullopt;
  const auto& [first, stride] = run.trail;
  if (!first || (given && *first >= *given && *first - *given <= stride.value_or(*first))) return given;
  // The script has found a save by itself. One that counts from 1 again may or may not have loaded any.
  return stride == 1 && *first > 1 ? std::optional(*first - 1) : std::nullopt;
}

LostTime split(const AttemptRecord& own, const AttemptRecord* next, Time from, Time until) {
  LostTime parts;
  const auto lasts = [&](LostTo part, std::optional<Time> end) {
    const Time to = std::clamp(end.value_or(until), from, until);
    parts[part] += std::chrono::round<Seconds>(to - std::exchange(from, to));
  };
  if (own.lastStepTime || own.savedTime) {
    // The work since the last save takes as long again.
    lasts(LostTo::Redoing, own.lastStepTime ? own.lastStepTime : own.stopTime);
  } else {
    lasts(LostTo::WaitingForPods, own.runningTime ? own.runningTime : own.stopTime);
    lasts(LostTo::StartingUp, own.stopTime);
  }
  lasts(LostTo::Noticing, own.stopTime);
  lasts(LostTo::Stopping, own.endTime);
  lasts(LostTo::WaitingForPods, next != nullptr ? next->runningTime : std::nullopt);
  lasts(LostTo::StartingUp, until);
  return parts;
}

void addCost(AttemptCost& cost, const AttemptRecord* next, const Status& status, Time now) {
  const AttemptRecord& own = cost.record;
  std::optional<std::int64_t> resumesFrom = status.checkpoint ? status.checkpoint->step : 0;
  if (next != nullptr) resumesFrom = next->fromStep;
  if (own.lastStep && resumesFrom && !own.stepsPerLine)
    cost.stepsRedone = std::max<std::int64_t>(0, *own.lastStep - *resumesFrom);
  if (own.unsavedSteps) cost.stepsRedone = own.unsavedSteps;

  const auto keptUntil = own.savedTime ? own.savedTime : (own.firstStepTime ? own.firstStepTime : own.startTime);
  // The time for which a user has suspended a job is not lost.
  Time until = status.finished() || own.reason == "Suspended" ? own.endTime : now;
  if (next != nullptr && own.reason != "Suspended")
    until = next->firstStepTime.value_or(next->startTime.value_or(next->endTime));
  if (!keptUntil) return;
  cost.lost = std::max(0s, std::chrono::round<Seconds>(until - *keptUntil));
  if (own.stopTime) cost.parts = split(own, next, *keptUntil, *keptUntil + *cost.lost);
}

}  // namespace

AttemptRecord recordOfAttempt(const Status& status, Time now) {
  const Run& run = status.records.attempt.run;
  AttemptRecord record{.attempt = status.attempt,
                       .startTime = status.records.attempt.pods.placedTime,
                       .runningTime = run.runningTime,
                       .firstStepTime = run.firstStepTime,
                       .stopTime = run.stopTime,
                       .endTime = wholeSeconds(now),
                       .fromStep = firstStepOf(run)};
  // Until an attempt takes a step, the status shows that of the one before.
  if (run.firstStepTime) record.lastStep = status.progress.step;
  if (run.firstStepTime) record.lastStepTime = status.progress.lastProgressTime;
  if (run.trail.stride > 1) record.stepsPerLine = run.trail.stride;
  record.savedTime = savedUntil(status);
  return record;
}

std::vector<AttemptCost> costsOfAttempts(const Status& status, Time now) {
  std::vector<AttemptCost> costs;
  costs.reserve(status.history.size() + 1);
  for (const AttemptRecord& record : status.history) costs.push_back({record});
  if (status.attempt > 0 && (costs.empty() || costs.back().record.attempt < status.attempt)) {
    costs.push_back({recordOfAttempt(status, status.completionTime.value_or(now)), status.finished()});
    costs.back().record.reason = nameOf(status.phase);
  }
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (costs[i].ended && costs[i].record.reason != "Succeeded")
      addCost(costs[i], i + 1 < costs.size() ? &costs[i + 1].record : nullptr, status, now);
  }
  return costs;
}

LostTime timeLostBy(const Status& status, Time now) {
  LostTime total = status.records.goodput.lostBeforeHistory;
  for (const AttemptCost& cost : costsOfAttempts(status, now)) {
    for (const auto& [part, time] : cost.parts) total[part] += time;
  }
  return total;
}

}  // namespace trainingjob
