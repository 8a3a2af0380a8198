#include "lifecycle/status/mirror_status.h"

#include <fmt/core.h>

#include "base/text.h"

namespace trainingjob {
namespace {

// `message` is empty once the trouble is over.
void warnWhile(Planning& p, const std::string& type, const std::string& reason, const std::string& message,
               const std::string& whenOver) {
  if (message.empty()) return p.clearCondition(type, "Resolved", whenOver);
  if (p.setCondition(type, true, reason, message)) p.warn(type, message);
}

}  // namespace

// By the steps alone, since a script may find a save by itself.
void noteStartOver(Planning& p) {
  const Run& run = p.attempt.run;
  const auto& history = p.status.history;
  const auto last = std::find_if(history.rbegin(), history.rend(), [&](const AttemptRecord& each) {
    return each.lastStep && each.attempt < p.status.attempt;
  });
  if (!p.attempt.active() || !run.trail.first || last == history.rend()) return;
  const bool startedOver = !run.givenCheckpoint && *run.trail.first < *last->lastStep / 2;
  if (!startedOver) return;
  const std::string message =
      fmt::format("Attempt {} had no save to go on from, so {} steps were lost{}", p.status.attempt, *last->lastStep,
                  p.spec.checkpoint.dir.empty() ? "; spec.checkpoint.claimName or store would keep a job's saves" : "");
  const Condition* told = p.status.condition("StartedOver");
  if (told == nullptr || told->message != message) p.warn("StartedOver", message);
  p.setCondition("StartedOver", true, "NoSave", message);
  p.next.progress.lostSteps = last->lastStep;
}

void showMirror(Planning& p) {
  const Progress& progress = p.seen.progress;
  if (progress.attempt() != p.status.attempt) return;
  // A new leader has not heard how things stand.
  const bool podsMayWork = !p.status.finished() && !p.attempt.isIn<stage::Waiting>();
  if (podsMayWork && progress.heartbeats().empty()) return;
  MirrorStatus mirror{.behindSince = p.status.mirror ? p.status.mirror->behindSince : wholeSeconds(p.now)};
  std::string trouble, diskWarning;
  std::string frozen;
  bool awaitsPickUp = false;
  for (const auto& [replica, heard] : progress.heartbeats()) {
    const MirrorVitals& vitals = heard.vitals.mirror;
    if (p.reached(heard.time + kHeartbeatExpiry)) continue;
    awaitsPickUp |= vitals.awaitsPickUp;
    if (!podsMayWork) continue;
    if (frozen.empty() && heard.vitals.frozen > 0s)
      frozen =
          fmt::format("The command of {} was held still for {}, since it could reach neither the controller nor {}",
                      replica.name(), formatDuration(heard.vitals.frozen), p.spec.checkpoint.dir);
    if (vitals.written) mirror.written = vitals.written;
    mirror.bytesBehind += vitals.bytesBehind;
    if (trouble.empty() && !vitals.trouble.empty()) trouble = replica.name() + ": " + vitals.trouble;
    if (diskWarning.empty() && !vitals.diskWarning.empty()) diskWarning = replica.name() + ": " + vitals.diskWarning;
  }
  p.next.mirror = mirror.written || mirror.bytesBehind > 0 ? std::optional(mirror) : std::nullopt;
  warnWhile(p, "MirrorBehind", "StorageFails", trouble, "The mirror meets no errors");
  if (podsMayWork) warnWhile(p, "LocalDiskFull", "LittleRoom", diskWarning, "The pods' disks have room");
  warnWhile(p, "CommandFrozen", "LeaseRanOut", frozen, "The attempt in which that happened is over");
  if (awaitsPickUp)
    p.setCondition("ResultsWaiting", true, "ChiefHasEnded", "The chief waits for its files to be fetched");
  if (!awaitsPickUp) p.removeCondition("ResultsWaiting");
}

}  // namespace trainingjob
