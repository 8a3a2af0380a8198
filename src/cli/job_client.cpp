#include "cli/job_client.h"

#include <fmt/core.h>

#include <cstdlib>
#include <thread>

#include "base/json.h"
#include "base/json_pruning.h"
#include "base/text.h"

namespace trainingjob::cli {
namespace {

constexpr Seconds kWatchTime{30};

}  // namespace

JobClient::JobClient(const Session& session, const std::string& name)
    : JobClient(session, Job{.name = withoutKind(name)}) {
  accept(read(session_, name));
}

JobClient::JobClient(const Session& session, Job job)
    : session_(session),
      name_(kube::encodeQuery(job.name)),
      path_(session.jobsPath() + "/" + name_),
      job_(std::move(job)) {}

Json JobClient::read(Session& session, const std::string& name) {
  if (withoutKind(name).empty()) throw std::runtime_error("the job's name is empty");
  const kube::Response response =
      session.http().send({.path = session.jobsPath() + "/" + kube::encodeQuery(withoutKind(name))});
  if (response.status == kube::kNotFound && parseJson(response.body).is_object())
    throw NoSuchJob(response.message() + " in the namespace " + printable(session.ns(), kMaxLabelLength));
  session.check(response);
  return parseJson(response.body);
}

void JobClient::refresh() { request({.path = path_}); }

void JobClient::setSuspend(bool suspend) { patch({{"spec", {{"suspend", suspend}}}}); }

void JobClient::annotate(const std::string& key, const std::string& value) {
  Json changes;
  changes["metadata"]["annotations"][key] = value;
  patch(changes);
}

void JobClient::patch(const Json& changes) {
  request({.method = "PATCH",
           .path = path_,
           .body = dumpJson(changes),
           .headers = {{"Content-Type", "application/merge-patch+json"}}});
}

// Polling could miss the end of a job that its TTL deletes at once.
void JobClient::watch(const std::function<bool()>& goOn) {
  // The server forgets the version of a job that has long been still.
  if (!watchFrom(std::to_string(job().resourceVersion), goOn)) watchFrom("", goOn);
}

bool JobClient::watchFrom(const std::string& version, const std::function<bool()>& goOn) {
  std::string unread;
  bool refused = false;
  bool deleted = false;
  const auto readEvents = [&](std::string_view data) {
    unread += data;
    for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1)) {
      const Json event = parseJson(unread.substr(0, end));
      const std::string& type = asText(child(event, "type"));
      refused = type == "ERROR";
      if (refused || asText(child(event, "object", "metadata", "uid")) != job().uid) return false;
      accept(child(event, "object"));
      if (!goOn()) return false;
      deleted = type == "DELETED";
      if (deleted) return false;
    }
    return goOn();
  };
  const std::string path =
      fmt::format("{}?watch=true&fieldSelector=metadata.name%3D{}&timeoutSeconds={}&resourceVersion={}",
                  session_.jobsPath(), name_, kWatchTime.count(), version);
  const kube::Response response = session_.http().stream({.path = path, .silenceTimeout = kWatchTime + 5s}, readEvents);
  if (refused || response.status == kube::kGone) return false;
  session_.check(response);
  if (deleted) throwDeleted();
  return true;
}

void JobClient::watchToTheEnd(const std::function<void(const std::string& outage)>& show) {
  const auto showWhileActive = [&] {
    show("");
    return !job().status.finished();
  };
  for (bool first = true; !job().status.finished(); first = false) {
    const auto started = std::chrono::steady_clock::now();
    try {
      if (!first) refresh();
      if (showWhileActive()) watch(showWhileActive);
    } catch (const Unavailable& error) {
      show(error.what());
    }
    if (!job().status.finished()) std::this_thread::sleep_until(started + 1s);
  }
}

void JobClient::remove() { session_.call({"DELETE", path_, dumpJson({{"preconditions", {{"uid", job().uid}}}})}); }

Replica JobClient::chooseReplica(std::optional<Role> role, std::optional<int> index) const {
  if (!job().unreadable.empty()) throw std::runtime_error(printable(job().unreadable, 1000));
  const Replica replica{role.value_or(index ? Role::Worker : job().spec.chief().role), index.value_or(0)};
  // An earlier attempt may have had all the workers that the job now lacks.
  const int asked = replica.role == Role::Worker ? job().spec.workersAsked.value_or(0) : 0;
  if (replica.index < std::max(asked, job().spec.replicasOf(replica.role))) return replica;
  std::string roles;
  for (const auto& [name, spec] : job().spec.roles)
    roles += fmt::format("{}{} {}", roles.empty() ? "" : ", ", spec.replicas, nameOf(name));
  throw std::runtime_error(fmt::format("{} has no {}; it has {}", job().name, replica.name(), roles));
}

std::optional<Pod> JobClient::runningPodOf(Replica replica) {
  // The job is Running once its supervisors say so, and a kubelet can take seconds more to show it.
  const auto deadline = std::chrono::steady_clock::now() + 15s;
  while (true) {
    const Pods pods = podsOf(replica);
    const auto found = pods.find(currentPodOf(job().status, replica));
    if (found == pods.end()) return std::nullopt;
    const Pod& pod = found->second;
    if (pod.running) return pod;
    const bool kubeletLags = job().status.phase == Phase::Running && replica.trains() && !pod.exit && !pod.terminal;
    if (!kubeletLags || std::chrono::steady_clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(250ms);
  }
}

std::vector<Pod> JobClient::listPods(std::optional<Replica> only) {
  std::string selector = fmt::format("{}={}", kJobLabel, job().name);
  if (only) {
    selector += fmt::format(",{}={},{} in ({},{})", kRoleLabel, nameOf(only->role), kIndexLabel, only->index,
                            currentPodOf(job().status, *only).replica.index);
  }
  const kube::Response response =
      session_.http().send({.path = session_.corePath("pods") + "?labelSelector=" + kube::encodeQuery(selector)});
  session_.check(response);
  const Json list = parseJson(withEmptyArrays(response.body, {"managedFields"}));
  std::vector<Pod> pods;
  for (const Json& item : asArray(child(list, "items"))) {
    if (auto owned = podFromJson(item, {}); owned && owned->jobUid == job().uid) pods.push_back(std::move(owned->pod));
  }
  return pods;
}

Pods JobClient::podsOf(Replica replica, const std::vector<Pod>& listed) const {
  // A spare keeps the index that it was made with.
  const PodId current = currentPodOf(job().status, replica);
  Pods pods;
  for (const Pod& pod : listed) {
    const bool isOfReplica = pod.id.replica == replica || pod.id.replica == current.replica;
    if (isOfReplica && (!pod.madeAsStandby || pod.id == current)) pods[pod.id] = pod;
  }
  // A spare can be older than the pod that it has replaced, and must still come last.
  if (current.replica != replica) pods.erase(pods.upper_bound(current), pods.end());
  return pods;
}

kube::Response JobClient::readLog(const Pod& pod, bool follow, std::optional<Time> since,
                                  const kube::BlockingClient::OnData& onData) {
  // When an init container failed, its log is the one that says why.
  const std::string& container = pod.exit ? pod.exit->container : pod.container;
  return session_.http().stream(
      {.path = fmt::format("{}/{}/log?timestamps=true&container={}&follow={}{}", session_.corePath("pods"), pod.name,
                           kube::encodeQuery(container), follow,
                           since ? "&sinceTime=" + kube::encodeQuery(formatTime(*since)) : ""),
       .silenceTimeout = 60s},
      onData);
}

void JobClient::request(const kube::Request& request) {
  const kube::Response response = session_.http().send(request);
  if (response.status == kube::kNotFound) throwDeleted();
  session_.check(response);
  accept(parseJson(response.body));
}

void JobClient::accept(const Json& object) {
  Job fresh = jobFromJson(object);
  if (fresh.uid.empty()) throw std::runtime_error("the server's answer is not a TrainingJob");
  if (!job().uid.empty() && fresh.uid != job().uid) throwDeleted();
  job_ = std::move(fresh);
  object_ = object;
}

void JobClient::throwDeleted() const { throw JobDeleted(name_ + " was deleted"); }

}  // namespace trainingjob::cli
