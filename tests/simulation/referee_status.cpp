#include <algorithm>

#include "referee.h"

namespace trainingjob::simulation {

void Referee::statusStored(const JobObject& object, const StatusView& before) {
  JobHistory& job = jobs_[object.uid];
  job.status = object.view;
  AttemptHistory& attempt = job.attempts[job.status.attempt];
  const bool isNew = job.status.attempt != before.attempt;
  if (isNew) attempt.storedAt = attempt.movedAt = now();
  if (isNew) attempt.workers = job.status.workers;
  // The controller may not have seen the last change yet.
  if (isNew) attempt.hadAnotherSize = attempt.workers != job.workersAsked || job.scaledAt > now() - 1min;
  checkResize(job, before);

  checkEnding(object.uid, job, before);
  checkFailures(job, before);
  checkRestarts(job, before);
  checkProgress(job, before);
  if (!isNew) return;
  attempt.acknowledgedBefore = job.acknowledgedStep;
  attempt.rememberedStep = job.status.checkpointStep;
  const bool decidesOnExisting = before.attempt == 0 && habits_.existing == ExistingSaves::Resume;
  attempt.mustScan =
      decidesOnExisting || (job.chiefIsKnown && !excused(job.attempts[before.attempt].wasNotStartedSomewhere,
                                                         "no scan, after a pod gave up waiting"));
}

void Referee::checkResize(JobHistory& job, const StatusView& before) {
  const StatusView& status = job.status;
  if (status.workers != before.workers && before.attempt > 0) {
    require(status.isWaiting, "the size changed in mid-attempt");
    require(status.workers != 3, "a job took a size that it had not listed");
    count(status.workers > before.workers ? "jobs grown" : "jobs shrunk");
    const auto lacked = [](const auto& entry) { return entry.second.lackedRoom; };
    require(job.scaledAt || std::ranges::any_of(job.attempts, lacked), "a job was resized for no reason");
  }
}

void Referee::checkEnding(const std::string& jobUid, JobHistory& job, const StatusView& before) {
  const StatusView& status = job.status;
  require(!before.finished() || (status.phase == before.phase && status.attempt == before.attempt),
          "a finished job runs again");
  const AttemptHistory& attempt = job.attempts[status.attempt];
  require(status.phase != "Succeeded" || attempt.finished, "a job succeeded, though its chief had not finished");
  if (status.phase != "Failed" || before.finished()) return;
  if (status.reason == "ExistingSaves") {
    count("jobs failed on existing saves");
    job.attempts[status.attempt].disturbed = true;
    require(!habits_.existing && disk_.holdsSaveOfAnotherJob(jobUid),
            "a job failed on saves that were its own, or that it was told to accept");
  } else if (status.reason == "SavesTorn") {
    count("jobs failed on torn saves");
    job.attempts[status.attempt].disturbed = true;
    require(disk_.newestWhole(jobUid) == 0, "a job failed on torn saves, though it had a whole one");
    require(!disk_.hasHadWholeSave(jobUid) || excused(habits_.diskIsFull, "a lost save, on a full disk"),
            "a job lost its only save, though there was room for a copy");
  } else {
    constexpr int kUsualTries = 4;
    require(job.mayFail || excused(!job.options.isPatient && job.harmsWithoutProgress >= kUsualTries,
                                   "a failed job, after four harms with no progress"),
            "a job failed, though a restart would have helped");
  }
}

void Referee::checkFailures(JobHistory& job, const StatusView& before) {
  const StatusView& status = job.status;
  const bool stopsNow = status.isStopping && !before.isStopping;
  for (const FailureView& failure : status.failures) {
    const auto same = [&](const FailureView& other) {
      return other.pod == failure.pod && other.attempt == failure.attempt;
    };
    require(std::ranges::count_if(status.failures, same) == 1, "a failure was counted twice");
    if (std::ranges::any_of(before.failures, same)) continue;
    checkNewFailure(job, failure);
    // Another role's failure can be mended without a restart.
    job.attempts[failure.attempt].failed |= inCollective(job.pods.at(failure.pod).id.replica.role);
  }
  if (!stopsNow) return;
  requireStoppable(job, status.attempt);
  // The reason may pass, as when a silent pod is heard from again, but the stop goes on.
  job.attempts[status.attempt].disturbed = true;
}

void Referee::checkNewFailure(JobHistory& job, const FailureView& failure) {
  require(job.pods.contains(failure.pod), "a pod was blamed that never existed");
  PodHistory& pod = job.pods.at(failure.pod);
  require(pod.blamedAttempts.insert(failure.attempt).second, "a failure was counted twice");
  if (failure.cause == Cause::Stalled) {
    count("stalls");
    if (!excused(job.awaitsInVain(failure.attempt, pod, now()), "a stall, in a pod that was not heard from"))
      checkStall(job, failure.attempt);
  } else if (failure.cause == Cause::Hardware || failure.cause == Cause::SharedMemory) {
    count(failure.cause == Cause::Hardware ? "hardware faults" : "full /dev/shm");
    require(pod.scriptHarms.contains({failure.attempt, failure.cause}), "a sound node or /dev/shm was blamed");
  } else if (std::ranges::none_of(pod.scriptHarms, [&](const auto& harm) { return harm.first == failure.attempt; }) &&
             !excused(job.awaitsInVain(failure.attempt, pod, now()), "blame, for a pod that was not heard from")) {
    require(pod.harmed, "a healthy pod was blamed");
    require(!std::exchange(pod.harmCounted, true), "a failure was counted twice");
  }
  job.attempts[failure.attempt].disturbed = true;
}

void Referee::checkStall(JobHistory& job, int number) const {
  const AttemptHistory& attempt = job.attempts[number];
  const bool mayBeQuick = job.options.isQuick || attempt.keptPods;
  const Duration limit = job.options.limitsStalls ? Duration(kStallTimeout) : mayBeQuick ? Duration(100s) : 30min;
  // The status holds times in whole seconds.
  const bool stoodStill = std::max(attempt.longestPause, now() - attempt.movedAt) + 1s >= limit;
  require(stoodStill || excused(job.options.limitsStalls && (attempt.movedUnheard || attempt.lostItsChief),
                                "a stall, with no word of the chief's steps"),
          "a moving job was restarted as stalled");
}

void Referee::checkRestarts(JobHistory& job, const StatusView& before) {
  const StatusView& status = job.status;
  AttemptHistory& previous = job.attempts[before.attempt];
  if (status.restarts > before.restarts) {
    require(std::ranges::count(status.failures, before.attempt, &FailureView::attempt) > 0,
            "the restarts do not match the failures");
    previous.failed = true;
    count("restarts");
  }
  if (status.attempt == before.attempt || before.attempt == 0) return;
  require(status.attempt == before.attempt + 1, "an attempt's number was skipped or used again");
  const auto failed = [](const auto& entry) { return entry.second.failed; };
  require(status.restarts == std::ranges::count_if(job.attempts, failed), "the restarts do not match the failures");
  const bool unsure = previous.inherited || (trackLost_ && previous.unclearCreate);
  const bool inDoubt =
      previous.chiefExitedZero &&
      (previous.lostANode || (unsure && (previous.chiefAhead || previous.peerWasLate || previous.disturbed)));
  require(previous.failed || previous.suspended || previous.lackedRoom || previous.hadAnotherSize ||
              excused(inDoubt, "no restart counted, for an exit in doubt") ||
              excused(previous.peerWasLate, "no restart counted, for a peer that was late") ||
              excused(previous.peerWasUnheard, "no restart counted, for a peer that seemed late"),
          "a failure was not counted");
}

void Referee::checkProgress(JobHistory& job, const StatusView& before) {
  const StatusView& status = job.status;
  if (status.checkpointStep < job.acknowledgedStep && mayGoBackFrom(job, job.acknowledgedStep))
    job.acknowledgedStep = status.checkpointStep;
  require(status.checkpointStep >= job.acknowledgedStep, "an acknowledged checkpoint was lost");
  require(status.checkpointStep == 0 || status.checkpointAttempt < status.attempt ||
              job.attempts[status.checkpointAttempt].savedSteps.contains(status.checkpointStep),
          "a late checkpoint was taken for a later attempt's");
  require(status.origin == before.origin || status.origin == 0 || status.origin / kOriginsPerAttempt >= before.attempt,
          "a late report was taken for a later attempt's");
}

}  // namespace trainingjob::simulation
