#pragma once

#include <map>
#include <set>

#include "objects.h"

namespace trainingjob::simulation {

// It is no std::exception, since the controller catches those.
struct Violation {
  const char* what;
};

// Knows what really happened, and throws Violation as soon as the controller breaks a promise.
class Referee {
 public:
  static void require(bool holds, const char* otherwise);

  // What the rest of the world does.
  void harmed(const PodObject& pod);
  void nodeLost(const PodObject& pod) { onLostNodes_.insert(pod.uid); }
  void chiefExitedCleanly(const PodObject& pod);
  void controllerCrashed();
  void createLeftUnclear();
  void watchSkipped() { trackLost_ = true; }
  void metBug(const PodObject& pod) { jobs_[pod.jobUid].metBug = true; }
  void chiefFinished(const PodObject& pod) { jobs_[pod.jobUid].finishedAttempts.insert(pod.id.attempt); }
  void jobEdited(const JobObject& job);
  void allSettled() { settled_ = true; }

  // What the controller does.
  void statusStored(const JobObject& job, const StatusView& before);
  void podCreated(const PodObject& pod, const std::map<std::string, PodPointer>& others);
  void controllerDeletes(const PodObject& pod, bool atOnce, Time now);
  void checkpointAcknowledged(const PodObject& pod, int step);

  bool onLostNode(const PodObject& pod) const { return onLostNodes_.contains(pod.uid); }

 private:
  struct Record {
    StatusView status;
    std::set<std::string> harmedPods;
    std::set<std::string> blamedPods;
    std::set<int> disturbedAttempts;
    std::set<int> suspendedAttempts;
    std::set<int> finishedAttempts;
    std::set<int> cleanExits;
    std::set<int> inheritedAttempts;
    std::set<int> unclearAttempts;
    std::set<int> chiefsAhead;     // the attempts in which a peer was created well after the chief, or never
    std::set<int> failedAttempts;  // by the status
    std::int64_t acknowledgedStep = 0;
    std::map<int, std::int64_t> acknowledgedBefore;  // each attempt
    bool metBug = false;
  };

  static void checkEnding(const Record& record, const StatusView& before);
  void checkCounts(Record& record, const StatusView& before) const;

  std::map<std::string, Record> jobs_;  // by UID
  std::set<std::string> onLostNodes_;   // pods' UIDs
  std::set<std::string> podNames_;
  bool trackLost_ = false;  // a watch has skipped events, or a pod was made twice
  bool settled_ = false;
};

}  // namespace trainingjob::simulation
