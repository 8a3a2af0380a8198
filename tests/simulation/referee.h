#pragma once

#include "container.h"
#include "disk.h"
#include "job_history.h"
#include "tally.h"

namespace trainingjob::simulation {

// It is no std::exception, since the controller catches those.
struct Violation {
  const char* what;
};

// Knows what really happened, and throws Violation as soon as the controller breaks a promise.
// It takes its excuses from the simulated world alone. The promises about a stored status are in referee_status.cpp.
// It also holds that no run gets a missing, torn, foreign or needlessly old save, that only a job which stands still
// is restarted as hung, and that no command starts on a blamed node or with too small a /dev/shm.
class Referee {
 public:
  Referee(const Universe& universe, const Habits& habits, const Disk& disk, Tally& tally)
      : universe_(universe), habits_(habits), disk_(disk), tally_(tally) {}

  static void require(bool holds, const char* otherwise);

  void count(std::string_view story) { ++tally_.stories.at(story); }

  // What the rest of the world does.
  void podHarmed(const PodObject& pod);
  void podCutOff(const PodObject& pod);
  void nodeLost(const PodObject& pod);
  // The scripts of earlier attempts that are left on lost nodes have been killed or frozen.
  void fenced(const PodObject& chief, int attempt);
  void controllerCrashed();
  void createLeftUnclear();
  void watchSkipped() { trackLost_ = true; }
  void jobApplied(const JobObject& job, const Options& options);
  void jobEdited(const JobObject& job);
  void jobScaled(const JobObject& job, int workers);
  void foundNoRoom(const PodObject& pod);
  void allSettled() { settled_ = true; }

  // What the scripts do. One that prints shows its supervisor that the job moves.
  void scriptStarted(const Script& script, bool prints);
  void saved(const Script& chief);
  // Returns the step that a rank loads from a file that is overwritten. In truth no rank saves before all have loaded.
  int stepInFile(const PodObject& pod, int attempt, int stepNow) {
    return jobs_[pod.jobUid].attempts[attempt].resumeStep.value_or(stepNow);
  }
  void chiefFinished(const Script& chief) { attemptOf(chief).finished = true; }
  void scriptHarmed(const Script& script, Cause cause);
  void scriptEnded(const Script& script, int code);
  void hangOutlastedItsLimit(const Script& culprit);
  void podIdles(Time since) const;
  void supervisorLeaves(const PodObject& pod, int lastAttempt);

  // What the controller does.
  void statusStored(const JobObject& job, const StatusView& before);
  void podCreated(const PodObject& pod, const std::map<std::string, PodPointer>& others);
  void controllerDeletes(const PodObject& pod, bool atOnce);
  void controllerStops(const Script& script);
  void chiefDirected(const PodObject& chief) { jobs_[chief.jobUid].chiefIsKnown = true; }
  void heartbeatTaken(const Script& script, Time arrivedAt);
  void checkpointAcknowledged(const Script& script, int step);

  int workersStartedBeside(const Script& chief) { return static_cast<int>(attemptOf(chief).workersStarted.size()); }
  const Options& optionsOf(const PodObject& pod) { return jobs_[pod.jobUid].options; }
  bool onLostNode(const PodObject& pod) const { return onLostNodes_.contains(pod.uid); }

 private:
  struct RunningScript {
    const Script* script;
    bool prints;
    Time heardAt;
  };

  // Returns `holds`, and counts the excuse if it does. Call it only where a promise would otherwise be broken.
  bool excused(bool holds, std::string_view excuse) const;
  void requireStoppable(const JobHistory& job, int attempt) const;
  bool mayGoBackFrom(const JobHistory& job, std::int64_t step) const;
  Time now() const { return universe_.loop.now(); }
  JobHistory& jobOf(const Script& script) { return jobs_[script.pod().jobUid]; }
  AttemptHistory& attemptOf(const Script& script) { return jobOf(script).attempts[script.attempt]; }

  void checkAloneInItsAttempt(const Script& script);
  void checkResumeStep(const Script& script);
  void checkSaveOnDisk(const Script& script);
  void checkRemedies(const Script& script);

  void checkResize(JobHistory& job, const StatusView& before);
  void checkEnding(const std::string& jobUid, JobHistory& job, const StatusView& before);
  void checkNewFailure(JobHistory& job, const FailureView& failure);
  void checkStall(JobHistory& job, int attempt) const;
  void checkFailures(JobHistory& job, const StatusView& before);
  void checkRestarts(JobHistory& job, const StatusView& before);
  void checkProgress(JobHistory& job, const StatusView& before);

  const Universe& universe_;
  const Habits& habits_;
  const Disk& disk_;
  Tally& tally_;
  std::map<std::string, JobHistory> jobs_;  // by UID
  std::vector<RunningScript> running_;
  std::set<std::string> onLostNodes_;  // pods' UIDs
  bool trackLost_ = false;             // a watch has skipped events, or a pod was made twice
  bool settled_ = false;
};

}  // namespace trainingjob::simulation
