#include "cli/logs/home_log.h"

#include "cli/home/reader.h"
#include "cli/pod_command.h"

namespace trainingjob::cli {
namespace {

constexpr Seconds kLongestReading = 5min;

LogLines readThrough(const Session& session, const Pod& pod, const char* program, const std::string& folder,
                     const logs::LogQuery& query) {
  const auto orDash = [](std::optional<int> number) { return number ? std::to_string(*number) : "-"; };
  PodCommand command(session, pod,
                     {program, "read-logs", folder, query.jobUid.empty() ? "-" : query.jobUid,
                      query.replica ? query.replica->name() : "-", orDash(query.attempt), orDash(query.tail)},
                     "read the kept logs", kLongestReading);
  LogLines lines;
  while (const auto text = command.readLine()) {
    if (auto line = logs::parseLine(*text)) lines.push_back(std::move(*line));
  }
  return lines;
}

}  // namespace

LogLines readHomeLog(Session& session, const std::string& jobName, const Home& home, const HomeFlags& flags,
                     const logs::LogQuery& query) {
  LogLines lines;
  withReader(session, home, flags, [&](const Pod& pod) {
    lines = readThrough(session, pod, kSupervisorInImage, locationIn(home, keptLogsSubPath(jobName)), query);
  });
  return lines;
}

LogLines readHomeLog(JobClient& client, const HomeFlags& flags, const logs::LogQuery& query) {
  const Job& job = client.job();
  const bool hasItMounted = job.status.phase == Phase::Running && !job.spec.checkpoint.claimName.empty();
  const auto pod = hasItMounted ? client.runningPodOf(job.spec.chief()) : std::nullopt;
  if (pod && pod->supervised && !pod->deleted())
    return readThrough(client.session(), *pod, kSupervisorInPod, kKeptLogsInPod, query);
  return readHomeLog(client.session(), job.name, homeOf(job).value(), flags, query);
}

}  // namespace trainingjob::cli
