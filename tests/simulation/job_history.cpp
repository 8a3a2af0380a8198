#include "job_history.h"

#include <algorithm>

#include "protocol/report.h"

namespace trainingjob::simulation {

bool JobHistory::keeps(int attempt, const PodHistory& pod) const {
  const AttemptHistory& history = attempts.at(attempt);
  // Only a spare that has started shows whose place it has taken.
  if (pod.isIdleSpare && std::ssize(history.workersStarted) == history.workers) return false;
  return pod.supervised && pod.id.attempt < attempt && pod.deletedAt.value_or(Time::max()) >= history.storedAt &&
         std::ranges::none_of(
             pods,
             [&](const auto& entry) {
               const PodId& other = entry.second.id;
               return other.replica == pod.id.replica && other > pod.id && other.attempt <= attempt;
             });
}

bool JobHistory::awaitsInVain(int attempt, const PodHistory& pod, Time now) const {
  const AttemptHistory& history = attempts.at(attempt);
  const bool owesScan =
      pod.cutOff && pod.id.replica.role == Role::Chief && pod.latestAttempt == attempt && !history.resumeStep;
  return (owesScan || (keeps(attempt, pod) && pod.heardAttempt < attempt)) &&
         now >= wholeSeconds(history.storedAt) + kHeartbeatExpiry;
}

const char* JobHistory::whyStoppable(int attempt, Time now) const {
  const AttemptHistory& history = attempts.at(attempt);
  if (history.disturbed || history.suspended || history.finished) return "";
  if (history.lackedRoom || history.hadAnotherSize) return "a stop, for another size";
  for (const auto& [name, pod] : pods) {
    if (pod.harmed && !pod.harmCounted && keeps(attempt, pod)) return "";
    if (awaitsInVain(attempt, pod, now)) return "a stop, for a pod that was not heard from";
  }
  return nullptr;
}

}  // namespace trainingjob::simulation
