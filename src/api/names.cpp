#include "api/names.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace trainingjob {
namespace {

// Shortens the stem until the whole is a DNS label.
std::string joinAsLabel(std::string stem, const std::string& suffix) {
  std::ranges::replace(stem, '.', '-');
  stem.resize(std::min(stem.size(), kMaxLabelLength - suffix.size()));
  return stem + suffix;
}

std::string roleLabelOf(const PodId& id) {
  if (id.kind == PodKind::Replica) return nameOf(id.replica.role);
  return id.kind == PodKind::TensorBoard ? kTensorBoardLabel : kNotifierLabel;
}

bool isPlaceOf(const Status& status, Replica replica) {
  return replica.role != Role::Worker || !status.size || replica.index < status.size->workers;
}

}  // namespace

PodId currentPodOf(const Status& status, Replica replica) {
  const Attempt& attempt = status.records.attempt;
  const auto kept = attempt.pods.kept.find(replica);
  const PodOrigin origin = kept != attempt.pods.kept.end() ? kept->second : PodOrigin{status.attempt};
  PodId id = podAt(replica, origin);
  id.replacement += attempt.timesReplaced(replica);
  return id;
}

PodId podAt(Replica replica, const PodOrigin& origin) {
  return {origin.attempt, {replica.role, origin.slot.value_or(replica.index)}, origin.replacement};
}

Replica replicaOf(const Status& status, const PodId& id) {
  if (isPlaceOf(status, id.replica) || standsBy(status, id)) return id.replica;
  for (const auto& [replica, origin] : status.records.attempt.pods.kept) {
    if (origin.slot && podAt(replica, origin) == id) return replica;
  }
  return id.replica;
}

bool standsBy(const Status& status, const PodId& id) {
  return std::ranges::binary_search(status.records.standbys.pods, id, {}, podOf);
}

bool fillsAPlace(const Status& status, const PodId& id) {
  const Replica replica = replicaOf(status, id);
  return isPlaceOf(status, replica) && id == currentPodOf(status, replica);
}

std::map<std::string, std::string> labelsOf(const std::string& jobName, const PodId& id) {
  return {{kJobLabel, jobName},
          {kRoleLabel, roleLabelOf(id)},
          {kIndexLabel, std::to_string(id.replica.index)},
          {kAttemptLabel, std::to_string(id.attempt)}};
}

std::string podName(const std::string& jobName, const std::string& jobUid, const PodId& id) {
  if (id.kind != PodKind::Replica)
    return joinAsLabel(jobName,
                       "-" + roleLabelOf(id) + "-" + std::to_string(id.replica.index) + "-" + shortHash(jobUid, 5));
  const std::string replacement = id.replacement > 0 ? "r" + std::to_string(id.replacement) : "";
  return joinAsLabel(jobName, "-" + hostName(id.replica, id.attempt) + replacement + "-" + shortHash(jobUid, 5));
}

std::string serviceName(const Job& job) {
  const bool startsWithLetter = std::isalpha(static_cast<unsigned char>(job.name[0])) != 0;
  return joinAsLabel(startsWithLetter ? job.name : "tj-" + job.name, "-" + shortHash(job.uid, 5));
}

std::string tensorBoardServiceName(const Job& job) {
  const std::string plain = job.name + "-tensorboard";
  const bool usable = plain.size() <= kMaxLabelLength && serviceName(job).starts_with(job.name);
  return usable ? plain : joinAsLabel("tj-" + job.name, "-tensorboard-" + shortHash(job.uid, 5));
}

std::string podGroupName(const Job& job) {
  return joinAsLabel(job.name, "-a" + std::to_string(job.status.groupAttempt()) + "-" + shortHash(job.uid, 5));
}

std::string hostName(Replica replica, int attempt) { return replica.name() + "-a" + std::to_string(attempt); }

std::string jobRoute(const std::string& ns, const std::string& jobName) {
  return "/v1/namespaces/" + ns + "/trainingjobs/" + jobName;
}

std::string reportRoute(std::optional<int> attempt) {
  return (attempt ? "/attempts/" + std::to_string(*attempt) : "") + "/report";
}

}  // namespace trainingjob
