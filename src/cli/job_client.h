#pragma once

#include <functional>

#include "api/job.h"
#include "api/pod.h"
#include "cli/session.h"

namespace trainingjob::cli {

struct JobDeleted : std::runtime_error {
  using runtime_error::runtime_error;
};
struct NoSuchJob : std::runtime_error {
  using runtime_error::runtime_error;
};

// Reads and edits one job: the one that had the name when this was made, and no later one. Each thread needs its own
// copy. Every call throws std::runtime_error, in the API server's words.
class JobClient {
 public:
  explicit JobClient(const Target& target) : JobClient(Session(target), target.name) {}
  JobClient(const Session& session, const std::string& name);
  // For a job that has just been read. object() is null until it is read again.
  JobClient(const Session& session, Job job);
  // Throws NoSuchJob.
  static Json read(Session& session, const std::string& name);

  Session& session() { return session_; }
  // As it was last read.
  const Job& job() const { return job_; }
  const Json& object() const { return object_; }

  void refresh();
  // Keeps job() current for a while. Calls back after each change and once a second, until told to stop.
  void watch(const std::function<bool()>& goOn);
  // The same until the job has finished, through any outage, of which the callback is told.
  void watchToTheEnd(const std::function<void(const std::string& outage)>& show);
  void patch(const Json& changes);
  void setSuspend(bool suspend);
  void annotate(const std::string& key, const std::string& value);
  void remove();

  // Throws unless the job has it. With neither a role nor an index, it is the chief.
  Replica chooseReplica(std::optional<Role> role, std::optional<int> index) const;
  // All of the job's, or those that may be one replica's.
  std::vector<Pod> listPods(std::optional<Replica> only);
  Pods podsOf(Replica replica, const std::vector<Pod>& listed) const;
  Pods podsOf(Replica replica) { return podsOf(replica, listPods(replica)); }
  // Its current pod, if the training container runs there.
  std::optional<Pod> runningPodOf(Replica replica);
  // The training container's log, with timestamps. This one call returns a failure rather than throwing it.
  kube::Response readLog(const Pod& pod, bool follow, std::optional<Time> since,
                         const kube::BlockingClient::OnData& onData);

 private:
  // False when the server cannot start from that version. An empty one means the present.
  bool watchFrom(const std::string& version, const std::function<bool()>& goOn);
  void request(const kube::Request& request);
  void accept(const Json& object);
  [[noreturn]] void throwDeleted() const;

  Session session_;
  std::string name_;  // encoded
  std::string path_;
  Json object_;
  Job job_;
};

}  // namespace trainingjob::cli
