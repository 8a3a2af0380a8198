#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/names.h"
#include "protocol/pod_settings.h"
#include "supervisor/trainers.h"

namespace trainingjob {

struct SupervisorOptions {
  std::string terminationLog;
  std::optional<std::size_t> terminationBytes;
  std::string pattern;
  std::string keptLogsFolder;
  std::string watchedDirectory;
  std::vector<std::string> recordDirectories;  // "." stands for the command's own
  int meetingPort = 0;                         // under a framework that forms a group
  std::vector<std::string> awaitedHosts;
  std::optional<PodSettings> settings;  // makes the supervisor stay when its command fails, and take directives
  std::vector<std::string> command;
  Secrets secrets;
  Time startedAt;  // what is older in the container came with it

  bool runsMpi() const { return runsOwn("mpi"); }
  bool runsRay() const { return runsOwn("ray"); }
  bool runsOwn(const char* verb) const {
    return command.size() > 1 && command[0] == kSupervisorInPod && command[1] == verb;
  }
  // 0 unless the pod takes part in planned saves.
  int saveSignal() const { return settings && settings->saveSignal ? numberOf(*settings->saveSignal) : 0; }
};

// Gives a spare its rank in that attempt, and the chief's duties only if that is the chief's. The run must be
// plausible.
void takeRank(SupervisorOptions& options, const RunValues& run);

// Reads the arguments of `run`, which is argv[0]. Empty when they are wrong.
std::optional<SupervisorOptions> parseRunOptions(int argc, char** argv);

}  // namespace trainingjob
