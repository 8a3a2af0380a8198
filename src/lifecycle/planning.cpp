#include "lifecycle/planning.h"

#include <algorithm>

#include "base/text.h"

namespace trainingjob {

void Planning::wakeAt(Time time) { result.wakeAt = std::min(result.wakeAt.value_or(time), time); }

bool Planning::isDue(Time time) {
  if (!reached(time)) wakeAt(time);
  return reached(time);
}

void Planning::tell(std::string reason, const std::string& message) {
  result.events.push_back({false, std::move(reason), printable(message, kMaxMessageBytes)});
}

void Planning::warn(std::string reason, const std::string& message) {
  tell(std::move(reason), message);
  result.events.back().warning = true;
}

bool Planning::setCondition(const std::string& type, bool holds, const std::string& reason,
                            const std::string& message) {
  Condition fresh{type, holds ? "True" : "False", reason, printable(message, 2 * kMaxMessageBytes), wholeSeconds(now)};
  const auto known = std::ranges::find(next.conditions, type, &Condition::type);
  if (known == next.conditions.end()) {
    next.conditions.push_back(std::move(fresh));
    return true;
  }
  const bool changed = known->status != fresh.status || known->reason != fresh.reason;
  if (known->status == fresh.status) fresh.lastTransitionTime = known->lastTransitionTime;
  *known = std::move(fresh);
  return changed;
}

void Planning::clearCondition(const std::string& type, const std::string& reason, const std::string& message) {
  if (status.holds(type)) setCondition(type, false, reason, message);
}

void Planning::removeCondition(const std::string& type) {
  std::erase_if(next.conditions, [&](const Condition& condition) { return condition.type == type; });
}

void Planning::finish(Phase phase, const std::string& reason, const std::string& message) {
  next.phase = phase;
  next.completionTime = wholeSeconds(now);
  setCondition(nameOf(phase), true, reason, message);
  tell(nameOf(phase), message);
  result.events.back().warning = phase == Phase::Failed;
}

}  // namespace trainingjob
