#include "cli/next_steps.h"

#include <fmt/core.h>

#include "api/attention.h"
#include "api/exit_report.h"
#include "base/text.h"

namespace trainingjob::cli {
namespace {

struct NextStep {
  const char* command;
  std::string flags;
  const char* purpose;
};

NextStep logOf(const Failure& failure, const Job& job) {
  std::string flags = fmt::format(" --attempt {}", failure.attempt);
  if (const Replica replica = failure.replica; replica != job.spec.chief()) {
    if (replica.role != Role::Worker) flags += " --role " + nameOf(replica.role);
    flags += fmt::format(" --index {}", replica.index);
  }
  return {"logs", flags, "the output of the replica that failed"};
}

NextStep rerunAfter(const Failure& failure, const Job& job) {
  if (contains(failure.message, kSetupFlagToAdd))
    return {"rerun", std::string(" ") + kSetupFlagToAdd, "with its packages"};
  if (failure.place == kSetupPlace || (!job.spec.setup.empty() && contains(failure.message, "No module named")))
    return {"rerun", " --setup COMMAND", "with another setup"};
  if (contains(failure.message, "argument") && failure.exitCode == 2)
    return {"rerun", " -- COMMAND", "with other arguments"};
  if (!job.spec.code.digest.empty()) return {"rerun", " --code", "go on, with this folder's code"};
  return {"rerun", "", "go on, once it is mended"};
}

std::vector<NextStep> afterFailure(const Job& job) {
  const Condition* failed = obstacleIn(job.status);
  const std::string reason = failed != nullptr ? failed->reason : "";
  if (reason == "ExistingSaves")
    return {{"rerun", "", "go on from those saves"}, {"rerun", " --fresh", "start in a new folder"}};
  if (job.status.failures.empty() || reason == "DeadlineExceeded") return {{"rerun", "", "go on in a new job"}};
  const Failure& failure = job.status.failures.back();
  const NextStep look = failure.cause == Cause::Stalled ? NextStep{"stacks", " --last-stall", "where each rank stood"}
                                                        : NextStep{"debug", "", "a shell in a pod like it"};
  return {logOf(failure, job), look, rerunAfter(failure, job)};
}

std::vector<NextStep> stepsFor(const Job& job) {
  const Status& status = job.status;
  if (status.phase == Phase::Failed) return afterFailure(job);
  if (status.phase == Phase::Succeeded && job.spec.checkpoint.hasHome()) return {{"download", " DIR", "its files"}};
  if (status.phase == Phase::Suspended) return {{"resume", "", "go on"}};
  if (status.holds("Stalled")) return {{"stacks", "", "where each rank stands"}};
  if (status.phase == Phase::Restarting && !status.failures.empty()) return {logOf(status.failures.back(), job)};
  const Condition* obstacle = obstacleIn(status);
  if (obstacle == nullptr) return {};
  if (obstacle->reason == "SettingUp") return {{"logs", " --all -f", "the output of its setup"}};
  if (obstacle->reason != "ImagePullFailed")
    return {{"wait", "", "it goes on by itself once that is mended"}, {"delete", "", "give it up"}};
  return {{"rerun", " --image IMAGE", "with another image"}, {"delete", "", "end this one"}};
}

}  // namespace

std::vector<std::string> nextSteps(const Job& job, const std::string& where) {
  std::vector<std::string> lines;
  if (!job.unreadable.empty()) return lines;
  for (const auto& [command, flags, purpose] : stepsFor(job))
    lines.push_back(
        printable(fmt::format("kubectl trainingjob {} {}{}{}", command, job.name, where, flags), kMaxMessageBytes) +
        "  # " + purpose);
  return lines;
}

}  // namespace trainingjob::cli
