#include "api_server.h"

#include "base/json.h"
#include "base/text.h"
#include "kube/token_review.h"
#include "net/encoding.h"

namespace trainingjob::simulation {
namespace {

const kube::Response kNotFound{404, R"({"message":"not found"})"};
const kube::Response kConflict{409, R"({"message":"conflict"})"};
const std::string kPods = "/api/v1/namespaces/ns/pods";

std::string event(const char* type, const std::string& object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
}

// Of the last member of an object that is written without spaces. It saves writing the status out again.
std::string lastMember(const std::string& object, const std::string& key) {
  const std::size_t start = object.find("\"" + key + "\":") + key.size() + 3;
  return object.substr(start, object.size() - start - 1);
}

kube::Response reviewToken(const std::string& body) {
  const auto claims = kube::readClaims(parseJson(body).at("spec").at("token"), kReportAudience);
  return {201, fmt::format(R"({{"status":{{"authenticated":true,"audiences":["{}"],)"
                           R"("user":{{"extra":{{"authentication.kubernetes.io/pod-uid":["{}"]}}}}}}}})",
                           kReportAudience, claims.value().podUid)};
}

}  // namespace

std::string tokenOf(const PodObject& pod) {
  const std::string claims = fmt::format(
      R"({{"aud":["{}"],"exp":4000000000,"kubernetes.io":{{"pod":{{"uid":"{}"}}}}}})", kReportAudience, pod.uid);
  return "header." + net::encodeBase64(claims) + ".signature";
}

kube::Response ApiServer::handle(const kube::Request& request) {
  const std::string path = request.path.substr(0, request.path.find('?'));
  if (contains(request.path, "limit=")) return list(request.path);
  if (path.ends_with("/job/status")) return storeStatus(request.body);
  if (path.ends_with("/events")) {
    Referee::require(!contains(request.body, "InternalError"), "a plan broke an invariant");
    return {201};
  }
  if (path.ends_with("/tokenreviews")) return reviewToken(request.body);
  if (path.ends_with("/log")) return readLog(path, contains(request.path, "timestamps=true"));
  if (path == kPods) return createPod(request.body);
  if (path.starts_with(kPods)) return handlePod(request, path.substr(kPods.size() + 1));
  return handleOther(request, path);
}

const ApiServer::History& ApiServer::historyFor(const std::string& path) const {
  return contains(path, "/pods?") ? podHistory_ : jobHistory_;
}

// A server may send fewer objects than the limit, so a few pods can fill several pages.
kube::Response ApiServer::list(const std::string& path) {
  if (contains(path, "continue=")) return {200, pages_.at(std::stoul(path.substr(path.rfind('=') + 1)))};
  std::vector<std::string> items{""};
  if (&historyFor(path) == &podHistory_) {
    for (const auto& [name, pod] : pods_) {
      if (universe_.chance(30)) items.emplace_back();
      items.back() += (items.back().empty() ? "" : ",") + toJson(*pod);
    }
  } else if (job_) {
    items.back() = toJson(*job_);
  }
  const std::size_t first = pages_.size();
  for (const std::string& page : items) {
    const std::string next = &page == &items.back() ? "" : std::to_string(pages_.size() + 1);
    pages_.push_back(
        fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})", version_, next, page));
  }
  return {200, pages_[first]};
}

kube::Response ApiServer::storeStatus(const std::string& body) {
  if (!job_) return kNotFound;
  const Json update = parseJson(body);
  const std::string& uid = asText(child(update, "metadata", "uid"));
  if (resourceVersionOf(update) != job_->version || (!uid.empty() && uid != job_->uid)) return kConflict;
  const StatusView before = std::exchange(job_->view, viewOf(update.at("status")));
  job_->status = lastMember(body, "status");
  universe_.tell("status {}", job_->status);
  referee_.statusStored(*job_, before);
  publishJob("MODIFIED");
  return {200, toJson(*job_)};
}

kube::Response ApiServer::createPod(const std::string& body) {
  const auto pod = std::make_shared<PodObject>(podFrom(parseJson(body)));
  if (pods_.contains(pod->name)) return kConflict;
  pod->uid = fmt::format("pod-{}", version_);
  pod->createdAt = universe_.loop.now();
  referee_.podCreated(*pod, pods_);
  pods_[pod->name] = pod;
  publish(*pod, "ADDED");
  onPodCreated(pod);
  if (!exists(pod->jobUid)) collectGarbageSoon();
  return {201, toJson(*pod)};
}

kube::Response ApiServer::handlePod(const kube::Request& request, const std::string& name) {
  if (!pods_.contains(name)) return kNotFound;
  const PodPointer pod = pods_.at(name);
  if (request.method == "DELETE") {
    const Json options = parseJson(request.body);
    if (const Json& uid = child(options, "preconditions", "uid"); !uid.is_null() && uid != pod->uid) return kConflict;
    const auto grace = asInteger(child(options, "gracePeriodSeconds"));
    referee_.controllerDeletes(*pod, /*atOnce=*/grace == 0);
    deletePod(pod, grace ? std::optional(Seconds(*grace)) : std::nullopt);
  }
  return {200, toJson(*pod)};
}

// Errors are in the termination message, so all that a log tells is when it was last written to.
kube::Response ApiServer::readLog(const std::string& path, bool withTimes) const {
  const auto pod = pods_.find(std::string(split(path, '/').at(6)));
  if (pod == pods_.end()) return kNotFound;
  if (referee_.onLostNode(*pod->second)) return {500, R"({"message":"its kubelet does not answer"})"};
  return {200, withTimes ? formatMicroTime(pod->second->loggedAt) : ""};
}

kube::Response ApiServer::handleOther(const kube::Request& request, const std::string& path) {
  if (request.method == "POST") {
    const Json metadata = parseJson(request.body).at("metadata");
    const Other created{metadata.at("ownerReferences").at(0).at("uid"), dumpJson({{"metadata", metadata}})};
    if (!others_.emplace(path + "/" + asText(metadata.at("name")), created).second) return kConflict;
    if (!exists(created.jobUid)) collectGarbageSoon();
    return {201, created.body};
  }
  const auto found = others_.find(path);
  if (found == others_.end()) return kNotFound;
  kube::Response response{200, found->second.body};
  if (request.method == "DELETE") others_.erase(found);
  return response;
}

bool ApiServer::hasPodGroup() const {
  return std::ranges::any_of(others_, [](const auto& entry) { return contains(entry.first, "/podgroups/"); });
}

void ApiServer::createJob(const Options& options) {
  job_ = {.uid = fmt::format("job-{}", version_), .spec = options.spec, .isQueued = options.isQueued};
  referee_.jobApplied(*job_, options);
  publishJob("ADDED");
}

void ApiServer::suspendJob(bool suspend) {
  job_->suspend = suspend;
  ++job_->generation;
  referee_.jobEdited(*job_);
  publishJob("MODIFIED");
}

void ApiServer::scaleJob(int workers) {
  const std::string key = R"("worker":{"replicas":)";
  universe_.tell("the user scales to {} workers", workers);
  job_->spec.replace(job_->spec.find(key) + key.size(), 1, std::to_string(workers));
  ++job_->generation;
  referee_.jobScaled(*job_, workers);
  publishJob("MODIFIED");
}

void ApiServer::deleteJob() {
  publishJob("DELETED");
  job_.reset();
  collectGarbageSoon();
}

void ApiServer::collectGarbageSoon() {
  universe_.loop.after(universe_.between(10ms, 3s), [this] {
    std::erase_if(others_, [this](const auto& entry) { return !exists(entry.second.jobUid); });
    for (const auto& [name, pod] : std::map(pods_)) {
      if (exists(pod->jobUid)) continue;
      referee_.podHarmed(*pod);
      deletePod(pod);
    }
  });
}

void ApiServer::deletePod(const PodPointer& pod, std::optional<Seconds> grace) {
  if (pod->gone) return;
  const bool first = !pod->deletedAt;
  if (first) pod->deletedAt = universe_.loop.now();
  if (first) pod->deletionGrace = grace.value_or(pod->grace);
  if (grace == 0s || pod->node.empty() || pod->terminal) {
    publish(*pod, "DELETED");
    pod->gone = true;
    pods_.erase(pod->name);
  } else if (first) {
    publish(*pod);
    onPodDeleted(pod);
  }
}

void ApiServer::publish(PodObject& pod, const char* type) {
  if (pod.gone) return;
  pod.version = ++version_;
  universe_.tell("v{} {} {} {}{}{}{}", version_, type, pod.name, pod.started ? "started on " + pod.node : "pending",
                 pod.termination ? ", exit " + std::to_string(pod.termination->code) : "",
                 pod.terminal ? ", terminal" : "", pod.deletedAt ? ", deleted" : "");
  podHistory_.push_back({version_, event(type, toJson(pod))});
  onChange();
}

void ApiServer::publishJob(const char* type) {
  job_->version = ++version_;
  universe_.tell("v{} {} {}{}", version_, type, job_->uid, job_->suspend ? ", suspended" : "");
  jobHistory_.push_back({version_, event(type, toJson(*job_))});
  onChange();
}

}  // namespace trainingjob::simulation
