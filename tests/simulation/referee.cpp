#include "referee.h"

#include <algorithm>

#include "progress/report.h"

namespace trainingjob::simulation {
namespace {

// Twice the longest back-off.
constexpr Duration kLongestIdling = 10min;

// Such a pod starts from the newest checkpoint, not from its attempt's.
bool joinsInMidAttempt(const PodObject& pod, int attempt) {
  return pod.id.replacement > 0 && attempt == pod.firstAttempt && !inCollective(pod.id.replica.role);
}

}  // namespace

void Referee::require(bool holds, const char* otherwise) {
  if (!holds) throw Violation{otherwise};  // NOLINT(bugprone-std-exception-baseclass)
}

void Referee::foundNoRoom(const PodObject& pod) {
  if (!pod.scout) jobs_[pod.jobUid].attempts[pod.firstAttempt].lackedRoom = true;
}

void Referee::podHarmed(const PodObject& pod) {
  if (pod.scout) return;
  JobHistory& job = jobs_[pod.jobUid];
  PodHistory& history = job.pods.at(pod.name);
  history.harmed = true;
  job.attempts[history.latestAttempt].disturbed = true;
}

void Referee::podCutOff(const PodObject& pod) {
  if (!pod.scout) jobs_[pod.jobUid].pods.at(pod.name).cutOff = true;
}

void Referee::nodeLost(const PodObject& pod) {
  podHarmed(pod);
  onLostNodes_.insert(pod.uid);
  JobHistory& job = jobs_[pod.jobUid];
  if (pod.id.replica.role == Role::Chief) job.attempts[job.pods.at(pod.name).latestAttempt].lostItsChief = true;
}

void Referee::fenced(const PodObject& chief, int attempt) {
  std::erase_if(running_, [&](const RunningScript& each) {
    const PodObject& pod = each.script->pod();
    return pod.jobUid == chief.jobUid && each.script->attempt < attempt && onLostNode(pod);
  });
}

void Referee::jobEdited(const JobObject& job) {
  // Also when it is not suspended, so that a crash before the job's first status finds its history.
  jobs_[job.uid].attempts[job.view.attempt].suspended |= job.suspend;
}

void Referee::controllerCrashed() {
  for (auto& [uid, job] : jobs_) {
    // A write may still be on its way.
    job.attempts[job.status.attempt].inherited = job.attempts[job.status.attempt + 1].inherited = true;
    job.heardAt = {};
    for (auto& [name, pod] : job.pods) pod.heardAttempt = 0;
  }
}

void Referee::createLeftUnclear() {
  for (auto& [uid, job] : jobs_) job.attempts[job.status.attempt].unclearCreate = true;
}

void Referee::scriptStarted(const Script& script, bool prints) {
  JobHistory& job = jobOf(script);
  require(!settled_, "a finished job runs again");
  require(script.attempt <= job.status.attempt, "a script started before its attempt was stored");
  checkAloneInItsAttempt(script);
  require(habits_.existing || !disk_.holdsSaveOfAnotherJob(script.pod().jobUid),
          "a script started on another job's saves");
  checkResumeStep(script);
  checkRemedies(script);
  running_.push_back({&script, prints, now()});

  PodHistory& pod = job.pods.at(script.pod().name);
  pod.latestAttempt = script.attempt;
  AttemptHistory& attempt = attemptOf(script);
  require(script.pod().workers == attempt.workers, "a rank was told another size than its attempt's");
  if (script.role() == Role::Worker) attempt.workersStarted.insert(script.pod().id.replica.index);
  require(attempt.workersStarted.empty() || *attempt.workersStarted.rbegin() < attempt.workers, "the ranks have a gap");
  if (script.role() == Role::Chief) attempt.movedAt = now();
  const bool wasMixed = attempt.keptPods && attempt.madePods;
  if (script.attempt == script.pod().firstAttempt) {
    attempt.madePods = true;
  } else if (!std::exchange(attempt.keptPods, true)) {
    ++tally_.inPlace;
  }
  if (!wasMixed && attempt.keptPods && attempt.madePods) ++tally_.partlyInPlace;
}

void Referee::checkAloneInItsAttempt(const Script& script) const {
  for (const RunningScript& other : running_) {
    const PodObject& pod = other.script->pod();
    const bool sameJob = pod.jobUid == script.pod().jobUid;
    const bool givenUp = onLostNode(pod) && (sameJob ? pod.gone : pod.deletedAt.has_value());
    require(givenUp || (sameJob && other.script->attempt == script.attempt), "scripts of two attempts run at once");
    const bool knowsThisPod = sameJob && other.script->attempt >= script.pod().firstAttempt;
    require(!knowsThisPod || other.script->attempt == script.attempt || !inCollective(other.script->role()),
            "a script that was given up can reach one of a later attempt");
  }
}

void Referee::checkResumeStep(const Script& script) {
  if (joinsInMidAttempt(script.pod(), script.attempt)) return;
  AttemptHistory& attempt = attemptOf(script);
  require(script.step >= attempt.acknowledgedBefore, "an attempt resumed from too early a checkpoint");
  require(script.step == attempt.resumeStep.value_or(script.step),
          "the ranks of one attempt started from different checkpoints");
  // A later rank can find the save gone, since the chief may already have replaced it.
  if (!attempt.resumeStep && attempt.mustLook) checkSaveOnDisk(script);
  attempt.resumeStep = script.step;
}

void Referee::checkSaveOnDisk(const Script& script) {
  const auto given = disk_.find(script.step);
  if (script.step != attemptOf(script).rememberedStep) ++tally_.rescuedByALook;
  if (script.step > 0) {
    require(given.has_value(), "a run was given a save that is missing");
    const bool isLastResort = !habits_.savesCanBeChecked() && disk_.newestWhole(script.pod().jobUid) == 0;
    require(given->finished || isLastResort, "a run was given a save that is torn");
    require(given->jobUid == script.pod().jobUid || habits_.existing == ExistingSaves::Resume,
            "a run was given another job's save");
  }
  const int newest = disk_.newestWhole(script.pod().jobUid);
  // The promise assumes that a job's first chief does not come and go unseen.
  if (script.step == 0 && newest == jobOf(script).unseenSave) return;
  // With no room for a copy, a save that was destroyed before any report of it got through has left no trace.
  const bool leftNoTrace = habits_.diskIsFull && habits_.destroysItsSave() && jobOf(script).acknowledgedStep == 0;
  require(script.step > 0 || leftNoTrace || !disk_.hasHadWholeSave(script.pod().jobUid),
          "a run started from nothing, though the job has had a whole save");
  require(script.step == newest || newest == jobOf(script).status.rejectedStep || !habits_.savesCanBeChecked(),
          "a run was given a save that is older than a whole one");
}

void Referee::checkRemedies(const Script& script) {
  const JobHistory& job = jobOf(script);
  const PodObject& pod = script.pod();
  for (const FailureView& failure : job.status.failures) {
    const PodHistory& failed = job.pods.at(failure.pod);
    const bool takesItsPlace = failed.id.replica == pod.id.replica && failed.id < pod.id;
    if (failure.attempt >= script.attempt && !takesItsPlace) continue;
    require(failure.cause != Cause::Hardware || failure.node != pod.node, "a script started on a node that was blamed");
    if (failure.cause != Cause::SharedMemory || failed.id.replica.role != script.role()) continue;
    require(pod.sharedMemory > failed.sharedMemory || pod.sharedMemory == kLargestSharedMemory,
            "a script started with a /dev/shm that had proved too small");
  }
}

void Referee::saved(const Script& chief) {
  AttemptHistory& attempt = attemptOf(chief);
  attempt.savedSteps.insert(chief.step);
  attempt.longestPause = std::max(attempt.longestPause, now() - std::exchange(attempt.movedAt, now()));
}

void Referee::scriptHarmed(const Script& script, Cause cause) {
  JobHistory& job = jobOf(script);
  job.pods.at(script.pod().name).scriptHarms.emplace(script.attempt, cause);
  attemptOf(script).disturbed = true;
  job.mayFail |= cause == Cause::Permanent || cause == Cause::OutOfMemory ||
                 (cause == Cause::SharedMemory && script.pod().sharedMemory == kLargestSharedMemory);
}

void Referee::scriptEnded(const Script& script, int code) {
  std::erase_if(running_, [&](const RunningScript& each) { return each.script == &script; });
  if (code != 0 || script.role() != Role::Chief) return;
  AttemptHistory& attempt = attemptOf(script);
  attempt.chiefExitedZero = true;
  attempt.chiefAhead |= jobOf(script).status.stage == "Launching";
}

void Referee::hangOutlastedItsLimit(const Script& culprit) {
  const StatusView& status = jobOf(culprit).status;
  require(status.attempt > culprit.attempt || status.stage == "Stopping", "a stalled job was not restarted");
}

void Referee::podIdles(Time since) const { require(now() < since + kLongestIdling, "a pod idles for ever"); }

void Referee::podCreated(const PodObject& pod, const std::map<std::string, PodPointer>& others) {
  JobHistory& job = jobs_[pod.jobUid];
  if (pod.scout) return require(!settled_, "a finished job runs again");
  trackLost_ |= job.pods.contains(pod.name);
  if (job.pods.contains(pod.name) && pod.firstAttempt == 1 && pod.id.replica.role == Role::Chief)
    job.unseenSave = disk_.newestWhole(pod.jobUid);
  PodHistory& history = job.pods[pod.name];
  history.id = pod.id;
  history.resident = pod.resident;
  history.sharedMemory = pod.sharedMemory;
  history.latestAttempt = pod.firstAttempt;

  require(!settled_, "a finished job runs again");
  require(pod.firstAttempt <= job.status.attempt, "a pod was created before its attempt was stored");
  AttemptHistory& attempt = job.attempts[pod.firstAttempt];
  require(joinsInMidAttempt(pod, pod.firstAttempt) || pod.resumeStep == kStepInFile ||
              pod.resumeStep >= attempt.acknowledgedBefore,
          "an attempt resumed from too early a checkpoint");
  for (const auto& [name, other] : others) {
    if (!other->holdsCompute() || other->scout) continue;
    if (other->jobUid != pod.jobUid) {
      require(other->deletedAt && onLostNode(*other), "a job started beside a deleted one of its name");
      continue;
    }
    // A resident supervisor's pod outlives its attempt, so there it is the scripts that must not overlap.
    require(other->resident || other->firstAttempt == pod.firstAttempt, "two attempts are live at once");
    require(other->id.replica != pod.id.replica, "two pods are live for one replica");
    const Time chiefDue = other->firstAttempt == pod.firstAttempt ? other->createdAt : attempt.storedAt;
    const bool late = other->id.replica.role == Role::Chief && pod.createdAt > chiefDue + 1s;
    attempt.chiefAhead |= late && pod.id.replacement == 0;
  }
}

void Referee::controllerDeletes(const PodObject& pod, bool atOnce) {
  if (!pod.holdsCompute() || pod.scout) return;
  require(!atOnce || onLostNode(pod), "a pod was given up, though its node was not lost");
  require(!atOnce || (pod.deletedAt && now() >= wholeSeconds(*pod.deletedAt) + kGrace + kLostNodeTimeout),
          "a pod on a lost node was given up too soon");
  const JobHistory& job = jobs_[pod.jobUid];
  require(job.mayBeStopped(job.pods.at(pod.name).latestAttempt, now()), "a healthy attempt was stopped");
}

void Referee::controllerStops(const Script& script) {
  require(jobOf(script).mayBeStopped(script.attempt, now()), "a healthy attempt was stopped");
}

void Referee::heartbeatTaken(const Script& script, Time arrivedAt) {
  JobHistory& job = jobOf(script);
  PodHistory& pod = job.pods.at(script.pod().name);
  pod.heardAttempt = std::max(pod.heardAttempt, script.attempt);
  if (script.role() == Role::Evaluator) return;
  if (now() - std::exchange(job.heardAt, now()) > kHeartbeatExpiry) job.heardSince = arrivedAt;
  Time printerHeardAt = job.heardSince;
  for (RunningScript& each : running_) {
    if (each.script == &script) each.heardAt = std::max(each.heardAt, arrivedAt);
    if (each.prints && &attemptOf(*each.script) == &attemptOf(script))
      printerHeardAt = std::max(printerHeardAt, each.heardAt);
  }
  attemptOf(script).movedUnheard |= now() - printerHeardAt > kHeartbeatExpiry;
}

void Referee::checkpointAcknowledged(const Script& script, int step) {
  JobHistory& job = jobOf(script);
  // A resident supervisor's late report is answered with a directive, also after a fall-back from its checkpoint.
  if (script.pod().resident && script.attempt < job.status.attempt && job.status.rejectedStep >= step) return;
  require(job.status.checkpointStep >= step, "a checkpoint was acknowledged before it was stored");
  job.acknowledgedStep = std::max<std::int64_t>(job.acknowledgedStep, step);
}

}  // namespace trainingjob::simulation
