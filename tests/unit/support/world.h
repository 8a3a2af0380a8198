#pragma once

#include <string>

#include "lifecycle/plan.h"

namespace trainingjob {

inline const std::string kLostPeer =
    "RuntimeError: [../third_party/gloo/gloo/transport/tcp/pair.cc:534] Connection closed by peer [192.0.2.1]:4000\n";

// The body of a report of the checkpoint /c/STEP.
std::string checkpointAt(int step);

// One job, its pods and a clock. It carries plans out, and leaves the kubelet's part to the test.
class World {
 public:
  explicit World(const std::string& specPatch = "{}");

  // Plans and acts until nothing changes. The status goes through JSON each time, as it would be stored.
  void settle();
  void pass(Duration time);
  void edit(const std::string& specPatch);

  // The newest pod of a replica such as "worker-0".
  Pod& pod(const std::string& replica);
  // These end with settle().
  void startAll();
  void finishDeletions();
  void exit(const std::string& replica, int code, const std::string& log = "");
  void report(const std::string& replica, const std::string& body);
  // Runs the attempt, fails a replica, and lets the others stop.
  void crash(const std::string& replica = "worker-0", const std::string& log = "");
  // Each supervisor that is not frozen does as it is directed, and says so.
  void obey();
  // The command fails, and its supervisor stays.
  void failInPlace(const std::string& replica, const Diagnosis& diagnosis = {Cause::Unknown, "it broke"});
  // Passes the time from one wake-up to the next until a plan changes something, and returns how long that was.
  Duration sleep();
  // Sleeps only if the job or one of its replicas backs off.
  Duration backOff();

  // These do not.
  void markExited(Pod& exited, int code, const std::string& log = "") const;
  void markDeleted(Pod& deleted) const;

  const Status& status() const { return job.status; }
  Condition condition(const std::string& type) const;
  // The replicas whose pods hold compute and are not being deleted, such as "chief-0 worker-1".
  std::string wanted() const;

  Job job;
  Pods pods;
  Pods boardPods;
  Pods noticePods;
  Progress progress;
  Time now{Seconds(1'800'000'000)};
  std::map<std::string, std::string> logs;  // by replica, where there is more than the termination message
  std::set<std::string> frozen;             // replicas whose supervisors and logs are silent
  std::set<PodId> hiddenPods;               // that a look-up finds, though the watch has lost them
  std::set<PodId> absentPods;
  std::map<std::string, StartWatch> startEvents;  // by replica
  int eventReads = 0;
  std::map<std::string, Time> faultyNodes;
  std::map<std::string, Time> clearedNodes;
  bool triesEntrypoints = false;  // or else a pod with no command is bare from the start
  bool mostNodesSilent = false;
  bool podGroupDeleted = false;
  bool mayHaveMissedAPod = false;
  Predecessors predecessors;
  bool createsInFlight = false;
  std::optional<CreateError> createError;
  Time listeningSince;
  std::optional<Time> wakeAt;
  bool jobDeleted = false;
  std::vector<std::string> eventReasons;

 private:
  bool step();
  bool gather(const Inquiries& wanted);

  std::string specPatch_;
};

}  // namespace trainingjob
