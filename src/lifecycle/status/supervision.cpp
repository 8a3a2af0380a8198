#include "lifecycle/status/supervision.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainingjob {
namespace {

const std::string kOnlyWhatIsReported = ". Progress and checkpoints are known only if the script reports them";

Explanation whyBare(const Planning& p, const Member& bare) {
  if (bare.pod->hasOtherProtocol) {
    return {
        "OtherRelease",
        "The pods have the supervisor of another release, which takes no directives. The next restart replaces them"};
  }
  const std::string loss = kOnlyWhatIsReported + ", and a hang is restarted only by stallTimeoutSeconds";
  if (!p.spec.supervise) return {"Disabled", "spec.supervise is false" + loss};
  if (!bare.pod->byEntrypoint && p.spec.roles.at(bare.role()).hasCommand)
    return {"NoImage", "The controller has no --supervisor-image" + loss};
  return {
      "NoCommand",
      fmt::format("No supervisor is heard from the {} role, so the job will not be resumed from its saves. Give its "
                  "container a command, since not every entrypoint can be taken over{}",
                  nameOf(bare.role()), loss)};
}

std::optional<Explanation> whatIsMissing(const Planning& p, const Group& group) {
  const auto bare =
      std::ranges::find_if(group, [&](const Member& m) { return m.pod != nullptr && runsBare(p, *m.pod); });
  if (bare != group.end()) return whyBare(p, *bare);
  if (p.attempt.run.runningTime &&
      p.reached(std::max({*p.attempt.run.runningTime, p.seen.listeningSince, p.seen.progress.heardAt()}) +
                2 * kLongestOutage)) {
    return Explanation{
        "NoReports",
        "No supervisor is heard from, so no hang is restarted; check that pods can reach $TRAINING_REPORT_URL" +
            kOnlyWhatIsReported};
  }
  const auto& heartbeats = p.seen.progress.heartbeats();
  const auto unhooked =
      std::ranges::find_if(heartbeats, [](const auto& entry) { return entry.second.vitals.hookIsLost; });
  if (unhooked != heartbeats.end()) {
    return Explanation{
        "HookLost",
        fmt::format("The Python of {} runs without the supervisor's hook; write PYTHONPATH=$PYTHONPATH:. rather than "
                    "PYTHONPATH=., and leave out -I, -E and -S. Until then there are no stacks, a deadlock takes 30 "
                    "minutes or more to find, a kill behind a pipe passes for success, and Lightning's processes "
                    "share one RANK",
                    unhooked->first.name())};
  }
  return std::nullopt;
}

}  // namespace

void explainSupervision(Planning& p, const Group& group) {
  if (const auto missing = whatIsMissing(p, group)) {
    p.setCondition("Supervised", false, missing->reason, missing->message);
  } else if (p.seen.progress.heardSince()) {
    p.removeCondition("Supervised");
  }
}

}  // namespace trainingjob
