#include "referee.h"

#include <algorithm>

namespace trainingjob::simulation {

void Referee::require(bool holds, const char* otherwise) {
  if (!holds) throw Violation{otherwise};  // NOLINT(bugprone-std-exception-baseclass)
}

void Referee::harmed(const PodObject& pod) {
  Record& record = jobs_[pod.jobUid];
  record.harmedPods.insert(pod.name);
  record.disturbedAttempts.insert(pod.id.attempt);
}

void Referee::jobEdited(const JobObject& job) {
  Record& record = jobs_[job.uid];
  if (job.suspend) record.suspendedAttempts.insert(job.view.attempt);
}

void Referee::chiefExitedCleanly(const PodObject& pod) {
  Record& record = jobs_[pod.jobUid];
  record.cleanExits.insert(pod.id.attempt);
  if (record.status.launching) record.chiefsAhead.insert(pod.id.attempt);
}

void Referee::controllerCrashed() {
  // A write may still be on its way.
  for (auto& [uid, record] : jobs_) record.inheritedAttempts.insert({record.status.attempt, record.status.attempt + 1});
}

void Referee::createLeftUnclear() {
  for (auto& [uid, record] : jobs_) record.unclearAttempts.insert(record.status.attempt);
}

void Referee::statusStored(const JobObject& job, const StatusView& before) {
  Record& record = jobs_[job.uid];
  record.status = job.view;
  checkEnding(record, before);
  checkCounts(record, before);
  // The one way back: an attempt died on the checkpoint, and the status says so.
  if (job.view.rejectedStep >= record.acknowledgedStep)
    record.acknowledgedStep = std::min(record.acknowledgedStep, job.view.checkpointStep);
  require(job.view.checkpointStep >= record.acknowledgedStep, "an acknowledged checkpoint was lost");
  record.acknowledgedBefore.try_emplace(job.view.attempt, record.acknowledgedStep);
}

void Referee::checkEnding(const Record& record, const StatusView& before) {
  const StatusView& now = record.status;
  require(!before.finished() || (now.phase == before.phase && now.attempt == before.attempt),
          "a finished job runs again");
  require(now.phase != "Succeeded" || record.finishedAttempts.contains(now.attempt),
          "a job succeeded, though its chief had not finished");
  require(now.phase != "Failed" || record.metBug, "a job failed, though a restart would have helped");
}

void Referee::checkCounts(Record& record, const StatusView& before) const {
  const StatusView& now = record.status;
  for (const std::string& pod : now.failedPods) {
    require(std::ranges::count(now.failedPods, pod) == 1, "a failure was counted twice");
    if (std::ranges::count(before.failedPods, pod) > 0) continue;
    require(record.blamedPods.insert(pod).second, "a failure was counted twice");
    require(record.harmedPods.contains(pod), "a healthy pod was blamed");
  }
  if (now.attemptFailed) record.failedAttempts.insert(now.attempt);
  if (now.attempt == before.attempt || before.attempt == 0) return;
  require(now.attempt == before.attempt + 1, "an attempt's number was skipped or used again");
  // With no pod left to stop, one write can both count a failure and begin the next attempt.
  if (now.restarts > before.restarts) record.failedAttempts.insert(before.attempt);
  require(now.restarts == std::ssize(record.failedAttempts), "the restarts do not match the failures");
  const bool unsure = record.inheritedAttempts.contains(before.attempt) ||
                      (trackLost_ && record.unclearAttempts.contains(before.attempt));
  const bool inDoubt =
      unsure && record.cleanExits.contains(before.attempt) && record.chiefsAhead.contains(before.attempt);
  require(
      record.failedAttempts.contains(before.attempt) || record.suspendedAttempts.contains(before.attempt) || inDoubt,
      "a failure was not counted");
}

void Referee::podCreated(const PodObject& pod, const std::map<std::string, PodPointer>& others) {
  Record& record = jobs_[pod.jobUid];
  trackLost_ |= !podNames_.insert(pod.name).second;
  require(!settled_, "a finished job runs again");
  require(pod.id.attempt <= record.status.attempt, "a pod was created before its attempt was stored");
  require(pod.id.replacement > 0 || pod.resumeStep >= record.acknowledgedBefore.at(pod.id.attempt),
          "an attempt resumed from too early a checkpoint");
  for (const auto& [name, other] : others) {
    if (!other->holdsCompute()) continue;
    if (other->jobUid != pod.jobUid) {
      require(other->deletedAt && onLostNode(*other), "a job started beside a deleted one of its name");
      continue;
    }
    require(other->id.attempt == pod.id.attempt, "two attempts are live at once");
    require(other->id.replica != pod.id.replica, "two pods are live for one replica");
    const bool late = other->id.replica.role == Role::Chief && pod.createdAt > other->createdAt + 1s;
    if (late && pod.id.replacement == 0) record.chiefsAhead.insert(pod.id.attempt);
  }
}

void Referee::controllerDeletes(const PodObject& pod, bool atOnce, Time now) {
  if (!pod.holdsCompute()) return;
  require(!atOnce || onLostNode(pod), "a pod was given up, though its node was not lost");
  require(!atOnce || (pod.deletedAt && now >= wholeSeconds(*pod.deletedAt) + kGrace + kLostNodeTimeout),
          "a pod on a lost node was given up too soon");
  const Record& record = jobs_[pod.jobUid];
  const int attempt = pod.id.attempt;
  require(record.disturbedAttempts.contains(attempt) || record.suspendedAttempts.contains(attempt) ||
              record.finishedAttempts.contains(attempt),
          "a healthy attempt was stopped");
}

void Referee::checkpointAcknowledged(const PodObject& pod, int step) {
  Record& record = jobs_[pod.jobUid];
  require(record.status.checkpointStep >= step, "a checkpoint was acknowledged before it was stored");
  record.acknowledgedStep = std::max<std::int64_t>(record.acknowledgedStep, step);
}

}  // namespace trainingjob::simulation
