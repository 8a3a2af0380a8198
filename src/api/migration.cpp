#include "api/migration.h"

#include "api/codec.h"

// The first two releases kept the controller's records beside the fields for users. The second added to the first.
namespace trainingjob {
namespace {

using codec::decodeField;

Stop stopOf(const Json& attempt, const Status& status) {
  Stop stop;
  codec::decode(attempt, stop);
  decodeField(attempt, "unplaced", stop.message);
  decodeField(attempt, "stopTime", stop.time);
  // The first release gave no reason. One that follows from nothing else spent no limit, and neither does SpecChanged.
  stop.reason = status.holds("Suspended") ? StopReason::Suspended : StopReason::SpecChanged;
  if (!stop.message.empty()) stop.reason = StopReason::NodesGivenBack;
  if (child(attempt, "failed") == true) stop.reason = StopReason::Failure;
  stop.reason = fromName<StopReason>(asText(child(attempt, "stopReason"))).value_or(stop.reason);
  return stop;
}

Stage stageOf(const Json& attempt, const Status& status) {
  const std::string& name = asText(child(attempt, "stage"));
  if (name == "Waiting") return status.attempt > 0 ? stage::Waiting{stopOf(attempt, status)} : stage::Waiting{};
  if (child(attempt, "awaitsSave") == true)
    return stage::Saving{stopOf(attempt, status), asTime(child(attempt, "saveSignalTime"))};
  if (name == "Stopping") return stage::Stopping{stopOf(attempt, status)};
  if (name != "Launching" && name != "Launched") throw codec::Error(".status.attemptState.stage: is unknown");
  if (const auto time = asTime(child(attempt, "chiefFinishTime"))) return stage::Completing{*time};
  return attempt.contains("runningTime") ? Stage(stage::Running{}) : stage::Provisioning{};
}

Attempt attemptOf(const Json& stored, const Status& status, const Spec& spec) {
  Attempt attempt{.stage = stageOf(stored, status), .pods = {.gpus = spec.totalGpus()}};
  codec::decode(stored, attempt.pods);
  codec::decode(stored, attempt.run);
  decodeField(stored, "keptPods", attempt.pods.kept);
  decodeField(stored, "look", attempt.run.scanState);
  attempt.pods.allCreated = child(stored, "stage") == "Launched";
  return attempt;
}

Standbys standbysOf(const Json& stored) {
  const Json& spares = child(stored, "spares");
  Standbys standbys;
  decodeField(stored, "spares", standbys);
  const auto numberAt = [](const Json& json) { return static_cast<int>(asInteger(json).value_or(0)); };
  standbys.nextIndex = std::max(numberAt(child(spares, "firstIndex")) + numberAt(child(spares, "made")),
                                numberAt(child(stored, "size", "scoutsBelow")));
  standbys.dueAt = std::max(asTime(child(spares, "nextTime")), asTime(child(stored, "size", "scoutsDueAt")));
  return standbys;
}

// The first release remembered only the failures.
void completeHistory(Status& status) {
  const int firstRecorded = status.history.empty() ? status.attempt : status.history.front().attempt;
  std::vector<AttemptRecord> earlier;
  for (const Failure& failure : status.failures) {
    if (failure.attempt >= firstRecorded || (!earlier.empty() && earlier.back().attempt == failure.attempt)) continue;
    earlier.push_back({.attempt = failure.attempt,
                       .endTime = failure.time,
                       .reason = nameOf(failure.cause),
                       .message = failure.message});
  }
  status.history.insert(status.history.begin(), earlier.begin(), earlier.end());
}

}  // namespace

Status migrateStatus(const Json& stored, const Spec& spec) {
  Status status;
  codec::decode(stored, status);
  completeHistory(status);

  Records& records = status.records;
  records.goodput.gpuSeconds = asInteger(child(stored, "goodput", "heldSeconds")).value_or(0) * spec.totalGpus();
  // The first release never looked at the folder, so whatever has appeared there since the start is the job's own.
  if (status.attempt > 0 && spec.checkpoint.isFolder() && !stored.contains("saves"))
    records.saves = {.directory = spec.checkpoint.dir, .existingUntil = status.startTime};
  decodeField(stored, "recovery", records.recovery);
  decodeField(child(stored, "recovery"), "longRunsCounted", records.recovery.unprovenAdvances);
  decodeField(child(stored, "recovery"), "fellBackOnAGuess", records.recovery.rejectedForUnknownError);
  // Three stalls at a line give it more time than the rule that this flag stood for.
  if (child(stored, "recovery", "stallsCareful") == true && status.lastStall)
    records.recovery.stallsByPlace[status.lastStall->place] = 3;
  if (child(stored, "recovery", "fenceDue") == true)
    records.recovery.fenceDueSince = status.failures.empty() ? Time() : status.failures.back().time;
  decodeField(stored, "saves", records.saves);
  decodeField(stored, "size", records.sizing);
  decodeField(stored, "goodput", records.goodput);
  decodeField(stored, "tensorboard", records.board);
  decodeField(stored, "notices", records.notices);
  decodeField(stored, "activeSince", records.activeSince);
  decodeField(stored, "activeBeforeSeconds", records.activeBeforeSeconds);
  records.standbys = standbysOf(stored);
  if (stored.contains("attemptState")) records.attempt = attemptOf(stored["attemptState"], status, spec);
  return status;
}

}  // namespace trainingjob
