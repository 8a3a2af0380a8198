#include "lifecycle/policy/existing_saves.h"

#include <algorithm>

#include "lifecycle/policy/blame.h"

namespace trainingjob {
namespace {

// A supervisor that stands by and cannot reach the controller has exited, and said so, by then.
constexpr Duration kTimeToBeSureOfNone = kLongestOutage * 3 / 4;

verdict::FailJob failureForWantOfSupervisor(const std::string& need) {
  return {"NoSupervisor",
          need + " needs the supervisor; give the training container a command, and leave spec.supervise on"};
}

}  // namespace

bool firstScanDecides(const Situation& s) {
  return s.records.saves.unused && (s.spec.checkpoint.refusesExisting() || s.spec.checkpoint.resumesExisting());
}

bool nothingCanScan(const Situation& s, const Group& group) {
  const Pod* chief = group.front().pod;
  return firstScanDecides(s) && chief != nullptr && runsBare(s, *chief, kTimeToBeSureOfNone) &&
         !chief->hasOtherProtocol && !chief->guardsSaves;
}

verdict::FailJob failureForWantOfAScan(const Spec& spec) {
  return failureForWantOfSupervisor("spec.checkpoint.existing: " + nameOf(*spec.checkpoint.existing));
}

std::optional<Verdict> missingSupervisor(const Situation& s, const Group& group) {
  for (const Member& member : group) {
    const Pod* pod = member.pod;
    if (pod == nullptr || !pod->byEntrypoint || !runsBare(s, *pod, kTimeToBeSureOfNone)) continue;
    if (pod->cannotSave) return failureForWantOfAScan(s.spec);
    if (!s.spec.checkpoint.store.empty()) return failureForWantOfSupervisor("spec.checkpoint.store");
    // A supervisor can do a setup without ever reaching the controller, so silence proves nothing.
    if (!s.spec.setup.empty() && member.exit != nullptr) return failureForWantOfSupervisor("spec.setup");
  }
  return std::nullopt;
}

std::optional<Verdict> existingSaves(const Situation& s, const Group& group) {
  for (const Member& member : group) {
    const Exit* exit = member.exit;
    if (exit != nullptr && exit->container == kSaveGuardContainer && exit->code == kFoundExistingSaves)
      return verdict::FailJob{"ExistingSaves", std::string(trim(exit->message))};
  }
  if (nothingCanScan(s, group) && s.spec.checkpoint.existing && s.spec.checkpoint.isFolder())
    return failureForWantOfAScan(s.spec);
  return std::nullopt;
}

std::optional<Verdict> awaitedScan(const Situation& s, const Group& group) {
  // A pod that has never been heard may be one that has started without waiting.
  const auto needsNewPod = [&](const Member& m) {
    if (m.pod == nullptr || !m.pod->byEntrypoint) return false;
    return m.pod->cannotSave
               ? s.records.saves.chiefHeard
               : s.attempt.run.scanState == ScanState::ChangedCheckpoint && m.trains() && runsBare(s, *m.pod);
  };
  if (std::ranges::any_of(group, needsNewPod)) return verdict::StartAgain{StopReason::CheckpointFound};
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
