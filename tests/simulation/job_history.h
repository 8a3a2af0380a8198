#pragma once

#include <map>
#include <set>

#include "api/cause.h"
#include "objects.h"
#include "options.h"

namespace trainingjob::simulation {

// What really happened in one attempt.
struct AttemptHistory {
  Time storedAt;
  bool disturbed = false;  // a pod or a script of it came to harm, or it was rightly found stalled
  bool suspended = false;
  bool lackedRoom = false;      // a worker of it found no node
  bool hadAnotherSize = false;  // than its user asked for, at some time
  bool peerWasLate = false;     // a script of it failed before all its trainers had started
  bool peerWasUnheard = false;  // a script of it failed before the controller could know of another's start
  int trainersStarted = 0;
  int workers = 0;  // by the status
  std::set<int> workersStarted;
  bool finished = false;         // its chief did all its steps
  bool chiefExitedZero = false;  // finished or not
  bool inherited = false;        // by a controller that did not see its start
  bool unclearCreate = false;    // the answer to the create of a pod was lost
  bool chiefAhead = false;       // a peer was created well after the chief, or never
  bool lostANode = false;
  bool wasNotStartedSomewhere = false;  // a supervisor left before it had run it
  bool lostItsChief = false;            // with its node, so it can never move again
  bool failed = false;                  // by the status
  bool keptPods = false;
  bool madePods = false;

  std::int64_t acknowledgedBefore = 0;  // the newest checkpoint
  bool mustScan = false;                // nothing is known that would keep its pods from waiting for a scan
  std::int64_t rememberedStep = 0;
  std::optional<int> resumeStep;
  std::set<std::int64_t> savedSteps;

  Time movedAt;
  Duration longestPause{};
  bool movedUnheard = false;  // the controller heard from some supervisors, but from none that saw the steps
};

// What really happened to the pod of one name.
struct PodHistory {
  PodId id;
  bool supervised = false;
  bool isIdleSpare = false;
  Time startedAt;                 // its last script
  std::optional<Time> deletedAt;  // by the controller
  std::int64_t sharedMemory = 0;
  int rankedSince = 0;    // the first attempt in which it had a rank, so that its peers knew its address
  int latestAttempt = 0;  // that it has started, or is to start with
  int heardAttempt = 0;   // the latest that the present controller has had its heartbeat of
  bool harmed = false;    // the pod itself, so that it can serve no later attempt
  bool harmCounted = false;
  bool cutOff = false;                          // from the controller, at some time
  std::set<std::pair<int, Cause>> scriptHarms;  // with the attempt
  std::set<int> blamedAttempts;
};

struct JobHistory {
  Options options;
  StatusView status;
  std::map<int, AttemptHistory> attempts;
  std::map<std::string, PodHistory> pods;  // by name
  std::int64_t acknowledgedStep = 0;
  int workersAsked = 0;
  std::optional<Time> scaledAt;
  bool chiefIsKnown = false;  // the controller has shown that it stored its having heard the chief's supervisor
  std::set<int> stepsDiedOn;  // of the saves from which a script met an error of its own before it had saved
  int harmsWithoutProgress = 0;
  bool mayFail = false;  // it met an error that no restart cures
  // The last save of a first chief that came and went unseen.
  Time heardAt;     // from any trainer's supervisor
  Time heardSince;  // without a break

  // Whether the attempt counts on this pod of an earlier one, as no newer pod has taken its place.
  bool keeps(int attempt, const PodHistory& pod) const;
  // Whether the attempt has long counted on this pod, and the controller cannot know that it has started there, or
  // what its scan has found.
  bool awaitsInVain(int attempt, const PodHistory& pod, Time now) const;
  // Returns null if the controller must not stop it, an empty text if it has come to an end or to harm, or else an
  // excuse.
  const char* whyStoppable(int attempt, Time now) const;
};

}  // namespace trainingjob::simulation
