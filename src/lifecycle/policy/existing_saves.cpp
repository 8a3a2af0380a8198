#include "lifecycle/policy/existing_saves.h"

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle/policy/blame.h"

namespace trainingjob {

bool firstScanDecides(const Situation& s) {
  return s.records.saves.unused && (s.spec.checkpoint.refusesExisting() || s.spec.checkpoint.resumesExisting());
}

bool nothingCanScan(const Situation& s, const Group& group) {
  const Pod* chief = group.front().pod;
  return firstScanDecides(s) && chief != nullptr && !chief->supervised && !chief->hasOtherProtocol &&
         !chief->guardsSaves;
}

verdict::FailJob failureForWantOfAScan(const Spec& spec) {
  return {"NoSupervisor",
          fmt::format("spec.checkpoint.existing is {}, which needs the supervisor; give the chief's container a "
                      "command, and leave spec.supervise on",
                      nameOf(*spec.checkpoint.existing))};
}

std::optional<Verdict> existingSaves(const Situation& s, const Group& group) {
  for (const Member& member : group) {
    const Exit* exit = member.exit;
    if (exit != nullptr && exit->container == kSaveGuardContainer && exit->code == kFoundExistingSaves)
      return verdict::FailJob{"ExistingSaves", std::string(trim(exit->message))};
  }
  if (nothingCanScan(s, group) && s.spec.checkpoint.existing) return failureForWantOfAScan(s.spec);
  return std::nullopt;
}

std::optional<Verdict> awaitedScan(const Situation& s, const Group& group) {
  const auto runsBare = [&](const Member& m) { return m.trains() && !hasSupervisor(s.spec, m.role()); };
  if (s.attempt.run.scanState == ScanState::ChangedCheckpoint && std::ranges::any_of(group, runsBare))
    return verdict::StartAgain{StopReason::CheckpointFound};
  const Member& chief = group.front();
  const Progress::Storage& storage = s.seen.progress.storage();
  if (!s.attempt.run.awaitsScan() || chief.pod == nullptr || !storage.heardSince) return std::nullopt;
  if (!s.reached(storage.scanAdvancedAt + kLongestOutage)) return std::nullopt;
  // It is an outage like any other, through which the pods should hold no GPUs.
  const std::string why =
      storage.trouble.empty() ? s.spec.checkpoint.dir + " could not be read in time" : storage.trouble;
  return verdict::Blame{failureOf(s, chief, {Cause::Transient, why})};
}

}  // namespace trainingjob
