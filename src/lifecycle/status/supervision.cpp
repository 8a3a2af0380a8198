#include "lifecycle/status/supervision.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainingjob {
namespace {

constexpr Duration kLongestSilence = 2min;

std::optional<Explanation> whatIsMissing(const Planning& p, const Group& group) {
  const auto bare = std::ranges::find_if(group, [](const Member& m) { return m.pod != nullptr && !m.pod->supervised; });
  if (bare != group.end()) {
    if (!p.spec.supervise) return Explanation{"Disabled", "spec.supervise is false"};
    if (p.spec.roles.at(bare->role()).hasCommand)
      return Explanation{"NoImage", "The controller has no --supervisor-image"};
    return Explanation{"NoCommand", fmt::format("The {} role's container has no command for the supervisor to run",
                                                nameOf(bare->role()))};
  }
  if (p.attempt.run.runningTime &&
      p.reached(std::max({*p.attempt.run.runningTime, p.seen.listeningSince, p.seen.progress.heardAt()}) +
                kLongestSilence)) {
    return Explanation{
        "NoReports",
        "No supervisor is heard from, so no hang is restarted; check that pods can reach $TRAINING_REPORT_URL"};
  }
  return std::nullopt;
}

}  // namespace

void explainSupervision(Planning& p, const Group& group) {
  if (const auto missing = whatIsMissing(p, group)) {
    const char* hangs = missing->reason == "NoReports" ? "" : ", and a hang is restarted only by stallTimeoutSeconds";
    p.setCondition("Supervised", false, missing->reason,
                   missing->message + ". Progress and checkpoints are known only if the script reports them" + hangs);
  } else if (p.seen.progress.heardSince()) {
    std::erase_if(p.status.conditions, [](const Condition& condition) { return condition.type == "Supervised"; });
  }
}

}  // namespace trainingjob
