#include "referee.h"

#include <algorithm>

#include "protocol/report.h"

namespace trainingjob::simulation {
namespace {

// A pod that cannot be fenced is taken for lost after five minutes, and given up five minutes after its grace.
constexpr Duration kLongestIdling = 15min;

// Such a pod starts from the newest checkpoint, not from its attempt's.
bool joinsInMidAttempt(const PodObject& pod, int attempt) {
  return pod.id.replacement > 0 && attempt == pod.firstAttempt && !inCollective(pod.id.replica.role);
}

}  // namespace

void Referee::require(bool holds, const char* otherwise) {
  if (!holds) throw Violation{otherwise};  // NOLINT(bugprone-std-exception-baseclass)
}

bool Referee::excused(bool holds, std::string_view excuse) const {
  if (holds) ++tally_.excuses[excuse];
  return holds;
}

void Referee::requireStoppable(const JobHistory& job, int attempt) const {
  const char* excuse = job.whyStoppable(attempt, now());
  require(excuse != nullptr, "a healthy attempt was stopped");
  excused(*excuse != '\0', excuse);
}

bool Referee::mayGoBackFrom(const JobHistory& job, std::int64_t step) const {
  return excused(job.stepsDiedOn.lower_bound(static_cast<int>(step)) != job.stepsDiedOn.end(),
                 "an older save, after a script died on the newer");
}

void Referee::foundNoRoom(const PodObject& pod) {
  if (!pod.standby) jobs_[pod.jobUid].attempts[pod.firstAttempt].lackedRoom = true;
}

void Referee::podHarmed(const PodObject& pod) {
  if (pod.scout) return;
  JobHistory& job = jobs_[pod.jobUid];
  PodHistory& history = job.pods.at(pod.name);
  history.harmed = true;
  if (history.isIdleSpare) return;
  job.attempts[history.latestAttempt].disturbed = true;
  ++job.harmsWithoutProgress;
}

void Referee::podCutOff(const PodObject& pod) {
  if (!pod.scout) jobs_[pod.jobUid].pods.at(pod.name).cutOff = true;
}

void Referee::nodeLost(const PodObject& pod) {
  podHarmed(pod);
  onLostNodes_.insert(pod.uid);
  JobHistory& job = jobs_[pod.jobUid];
  if (pod.scout) return;
  AttemptHistory& attempt = job.attempts[job.pods.at(pod.name).latestAttempt];
  attempt.lostANode = true;
  attempt.lostItsChief |= pod.id.replica.role == Role::Chief;
}

void Referee::fenced(const PodObject& chief, int attempt) {
  std::erase_if(running_, [&](const RunningScript& each) {
    const PodObject& pod = each.script->pod();
    return pod.jobUid == chief.jobUid && each.script->attempt < attempt && onLostNode(pod);
  });
}

void Referee::jobApplied(const JobObject& job, const Options& options) {
  jobs_[job.uid] = {.options = options, .workersAsked = options.workers};
}

void Referee::jobScaled(const JobObject& job, int workers) {
  JobHistory& history = jobs_[job.uid];
  history.workersAsked = workers;
  history.scaledAt = now();
  AttemptHistory& attempt = history.attempts[job.view.attempt];
  attempt.hadAnotherSize |= attempt.workers != workers;
}

void Referee::supervisorLeaves(const PodObject& pod, int lastAttempt) {
  JobHistory& job = jobs_[pod.jobUid];
  // The controller may learn of it only in the next attempt.
  for (int attempt = lastAttempt + 1; attempt <= job.status.attempt + 1; ++attempt)
    job.attempts[attempt].wasNotStartedSomewhere |= !job.pods.at(pod.name).deletedAt;
}

void Referee::jobEdited(const JobObject& job) { jobs_[job.uid].attempts[job.view.attempt].suspended |= job.suspend; }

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
  if (PodHistory& spare = job.pods.at(script.pod().name); std::exchange(spare.isIdleSpare, false)) {
    spare.rankedSince = script.attempt;
    count("spares that took a rank");
  }
  checkAloneInItsAttempt(script);
  require(habits_.existing || !disk_.holdsSaveOfAnotherJob(script.pod().jobUid),
          "a script started on another job's saves");
  checkResumeStep(script);
  checkRemedies(script);
  running_.push_back({&script, prints, now()});

  PodHistory& pod = job.pods.at(script.pod().name);
  pod.latestAttempt = script.attempt;
  pod.startedAt = now();
  AttemptHistory& attempt = attemptOf(script);
  require(script.pod().workers == attempt.workers, "a rank was told another size than its attempt's");
  attempt.trainersStarted +=
      script.role() != Role::Evaluator && !joinsInMidAttempt(script.pod(), script.attempt) ? 1 : 0;
  require(script.role() != Role::Worker || attempt.workersStarted.insert(script.replica.index).second ||
              excused(trackLost_, "a rank that ran twice, after its pod came and went unseen"),
          "two scripts had one rank");
  require(attempt.workersStarted.empty() || *attempt.workersStarted.rbegin() < attempt.workers, "the ranks have a gap");
  if (script.role() == Role::Chief) attempt.movedAt = now();
  const bool wasMixed = attempt.keptPods && attempt.madePods;
  if (script.attempt == script.pod().firstAttempt) {
    attempt.madePods = true;
  } else if (!std::exchange(attempt.keptPods, true)) {
    count("restarts in place");
  }
  if (!wasMixed && attempt.keptPods && attempt.madePods) count("restarts in place with some new pods");
}

void Referee::checkAloneInItsAttempt(const Script& script) {
  for (const RunningScript& other : running_) {
    const PodObject& pod = other.script->pod();
    const bool sameJob = pod.jobUid == script.pod().jobUid;
    const bool givenUp = onLostNode(pod) && (sameJob ? pod.gone : pod.deletedAt.has_value());
    require(givenUp || (sameJob && other.script->attempt == script.attempt), "scripts of two attempts run at once");
    // For all that the controller knows, a script on a lost node still runs, and saves.
    const Options& options = optionsOf(pod);
    const bool waitedOut =
        pod.deletedAt && now() >= wholeSeconds(*pod.deletedAt) + (options.limitsLostNodes ? kLostNodeTimeout : 300s);
    require(!givenUp || !sameJob || other.script->attempt == script.attempt ||
                other.script->role() == Role::Evaluator || waitedOut ||
                excused(options.isSynchronous, "an unfenced script that cannot step without its peers"),
            "a script started while one that was given up could still write");
    const bool knowsThisPod = sameJob && other.script->attempt >= jobOf(script).pods.at(script.pod().name).rankedSince;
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
  if (!attempt.resumeStep && attempt.mustScan) checkSaveOnDisk(script);
  attempt.resumeStep = script.step;
}

void Referee::checkSaveOnDisk(const Script& script) {
  const auto given = disk_.find(script.step);
  if (script.step != attemptOf(script).rememberedStep) count("runs for which a scan changed the save");
  if (script.step > 0) {
    require(given.has_value(), "a run was given a save that is missing");
    const bool isLastResort = !habits_.savesCanBeChecked() && disk_.newestWhole(script.pod().jobUid) == 0;
    require(given->finished || excused(isLastResort, "a torn save that no one could tell, with no other left"),
            "a run was given a save that is torn");
    require(given->jobUid == script.pod().jobUid || habits_.existing == ExistingSaves::Resume,
            "a run was given another job's save");
  }
  const int newest = disk_.newestWhole(script.pod().jobUid);
  // With no room for a copy, a save that was destroyed before any report of it got through has left no trace.
  const bool leftNoTrace = habits_.diskIsFull && habits_.destroysItsSave() && jobOf(script).acknowledgedStep == 0;
  require(script.step > 0 || !disk_.hasHadWholeSave(script.pod().jobUid) ||
              excused(leftNoTrace, "a start from nothing, on a full disk"),
          "a run started from nothing, though the job has had a whole save");
  require(script.step == newest || mayGoBackFrom(jobOf(script), newest) ||
              excused(!habits_.savesCanBeChecked(), "an older save, in a format that cannot be checked"),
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
  ++job.harmsWithoutProgress;
  if (cause == Cause::Permanent && attemptOf(script).resumeStep) job.stepsDiedOn.insert(*attemptOf(script).resumeStep);
  job.mayFail |= cause == Cause::Permanent || cause == Cause::OutOfMemory ||
                 (cause == Cause::SharedMemory && script.pod().sharedMemory == kLargestSharedMemory);
}

void Referee::scriptEnded(const Script& script, int code) {
  std::erase_if(running_, [&](const RunningScript& each) { return each.script == &script; });
  AttemptHistory& attempt = attemptOf(script);
  const bool allStarted = attempt.trainersStarted >= 1 + attempt.workers + optionsOf(script.pod()).parameterServers;
  attempt.peerWasLate |= !allStarted;
  attempt.peerWasUnheard |= code != 0 && std::ranges::any_of(jobOf(script).pods, [&](const auto& entry) {
                              const auto& [name, pod] = entry;
                              return name != script.pod().name && pod.latestAttempt == script.attempt &&
                                     pod.heardAttempt < script.attempt && pod.startedAt > now() - 30s;
                            });
  attempt.chiefExitedZero |= code == 0 && script.role() == Role::Chief;
}

void Referee::hangOutlastedItsLimit(const Script& culprit) {
  const StatusView& status = jobOf(culprit).status;
  const AttemptHistory& attempt = attemptOf(culprit);
  const bool isInGrace = status.phase == "Completing" && attempt.finished;
  // The limits count from the start of the last pod that trains.
  if (excused(attempt.trainersStarted < 1 + attempt.workers + optionsOf(culprit.pod()).parameterServers &&
                  status.phase == "Pending",
              "a hang before all pods had started"))
    return;
  require(status.attempt > culprit.attempt || status.isStopping || isInGrace, "a stalled job was not restarted");
}

void Referee::podIdles(Time since) const { require(now() < since + kLongestIdling, "a pod idles for ever"); }

void Referee::podCreated(const PodObject& pod, const std::map<std::string, PodPointer>& others) {
  JobHistory& job = jobs_[pod.jobUid];
  if (pod.scout) return require(!settled_, "a finished job runs again");
  trackLost_ |= job.pods.contains(pod.name);
  PodHistory& history = job.pods[pod.name];
  history.id = pod.id;
  history.supervised = pod.supervised;
  history.isIdleSpare = pod.standby;
  history.sharedMemory = pod.sharedMemory;
  history.rankedSince = history.latestAttempt = pod.firstAttempt;

  require(!settled_, "a finished job runs again");
  require(pod.firstAttempt <= job.status.attempt, "a pod was created before its attempt was stored");
  AttemptHistory& attempt = job.attempts[pod.firstAttempt];
  if (pod.standby) return;
  const int resumeStep = stepOfCheckpoint(pod.resumeFrom);
  require(
      joinsInMidAttempt(pod, pod.firstAttempt) || resumeStep == kStepInFile || resumeStep >= attempt.acknowledgedBefore,
      "an attempt resumed from too early a checkpoint");
  for (const auto& [name, other] : others) {
    if (!other->holdsCompute() || other->standby) continue;
    if (other->jobUid != pod.jobUid) {
      require(other->deletedAt && onLostNode(*other), "a job started beside a deleted one of its name");
      continue;
    }
    // A supervised pod outlives its attempt, so there it is the scripts that must not overlap.
    require(other->supervised || other->firstAttempt == pod.firstAttempt, "two attempts are live at once");
    require(other->id.replica != pod.id.replica, "two pods are live for one replica");
    const Time chiefDue = other->firstAttempt == pod.firstAttempt ? other->createdAt : attempt.storedAt;
    const bool late = other->id.replica.role == Role::Chief && pod.createdAt > chiefDue + 1s;
    attempt.chiefAhead |= late && pod.id.replacement == 0;
  }
}

void Referee::controllerDeletes(const PodObject& pod, bool atOnce) {
  if (!pod.holdsCompute() || pod.scout) return;
  require(!atOnce || onLostNode(pod), "a pod was given up, though its node was not lost");
  JobHistory& job = jobs_[pod.jobUid];
  if (atOnce && !job.options.limitsLostNodes) count("pods given up with default settings");
  require(!atOnce || !job.options.limitsLostNodes ||
              (pod.deletedAt &&
               now() >= wholeSeconds(*pod.deletedAt) + std::min(pod.grace, kUsualGrace) + kLostNodeTimeout),
          "a pod on a lost node was given up too soon");
  PodHistory& history = job.pods.at(pod.name);
  if (!history.isIdleSpare) requireStoppable(job, history.latestAttempt);
  if (!history.deletedAt) history.deletedAt = now();
}

void Referee::controllerStops(const Script& script) { requireStoppable(jobOf(script), script.attempt); }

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
  // A supervisor's late report is answered with a directive, also after a fall-back from its checkpoint.
  if (job.status.checkpointStep < step && script.attempt < job.status.attempt && mayGoBackFrom(job, step)) return;
  require(job.status.checkpointStep >= step, "a checkpoint was acknowledged before it was stored");
  if (step > job.acknowledgedStep && job.stepsDiedOn.lower_bound(step) == job.stepsDiedOn.end() && script.running &&
      !attemptOf(script).disturbed)
    job.harmsWithoutProgress = 0;
  job.acknowledgedStep = std::max<std::int64_t>(job.acknowledgedStep, step);
}

}  // namespace trainingjob::simulation
