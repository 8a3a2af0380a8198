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

}  // namespace

PodId currentPodOf(const Status& status, Replica replica) {
  const AttemptState& attempt = status.attemptState;
  const auto kept = attempt.pods.kept.find(replica);
  const PodOrigin origin = kept != attempt.pods.kept.end() ? kept->second : PodOrigin{status.attempt};
  return {origin.attempt, replica, origin.replacement + attempt.timesReplaced(replica)};
}

std::map<std::string, std::string> labelsOf(const std::string& jobName, const PodId& id) {
  return {{kJobLabel, jobName},
          {kRoleLabel, roleLabelOf(id)},
          {kIndexLabel, std::to_string(id.replica.index)},
          {kAttemptLabel, std::to_string(id.attempt)}};
}

std::string podName(const std::string& jobName, const std::string& jobUid, const PodId& id) {
  if (id.kind == PodKind::TensorBoard)
    return joinAsLabel(jobName, "-tensorboard-" + std::to_string(id.replica.index) + "-" + shortHash(jobUid, 5));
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
