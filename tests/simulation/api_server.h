#pragma once

#include <functional>
#include <map>

#include "kube/transport.h"
#include "objects.h"
#include "referee.h"
#include "universe.h"

namespace trainingjob::simulation {

// A model of the API server, for one namespace and one job name: versions, preconditions, graceful deletion, paged
// lists, a history to watch, and garbage collection. It never fails; ControllerHost does that.
class ApiServer {
 public:
  struct Change {
    std::uint64_t version;
    std::string event;  // a line of a watch
  };
  using History = std::vector<Change>;

  ApiServer(Universe& universe, Referee& referee) : universe_(universe), referee_(referee) {}

  // Any request of the controller but a watch.
  kube::Response handle(const kube::Request& request);
  const History& historyFor(const std::string& path) const;

  void createJob(const Options& options);
  void suspendJob(bool suspend);
  void scaleJob(int workers);
  void deleteJob();
  void deletePod(const PodPointer& pod, std::optional<Seconds> grace = std::nullopt);
  // Makes a change to the pod known.
  void publish(PodObject& pod, const char* type = "MODIFIED");

  const std::optional<JobObject>& job() const { return job_; }
  const std::map<std::string, PodPointer>& pods() const { return pods_; }
  bool hasPodGroup() const;

  std::function<void()> onChange = [] {};
  std::function<void(const PodPointer&)> onPodCreated;
  std::function<void(const PodPointer&)> onPodDeleted;

 private:
  struct Other {
    std::string jobUid;
    std::string body;
  };

  kube::Response list(const std::string& path);
  kube::Response storeStatus(const std::string& body);
  kube::Response handlePod(const kube::Request& request, const std::string& name);
  kube::Response createPod(const std::string& body);
  kube::Response readLog(const std::string& path, bool withTimes) const;
  kube::Response handleOther(const kube::Request& request, const std::string& path);
  void publishJob(const char* type);
  void collectGarbageSoon();
  bool exists(const std::string& jobUid) const { return job_ && job_->uid == jobUid; }

  Universe& universe_;
  Referee& referee_;
  std::uint64_t version_ = 1;
  std::optional<JobObject> job_;
  std::map<std::string, PodPointer> pods_;
  std::map<std::string, Other> others_;  // Services and PodGroups, by path
  History jobHistory_;
  History podHistory_;
  std::vector<std::string> pages_;  // of the lists so far; a continue token is an index
};

// A token that the model takes for that pod's.
std::string tokenOf(const PodObject& pod);

}  // namespace trainingjob::simulation
