#include "supervisor/mpi/rank_log.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <fstream>
#include <sstream>

#include "api/timing.h"
#include "base/text.h"
#include "launch/mpi.h"
#include "supervisor/system.h"

namespace trainingjob::mpi {
namespace {

// A rank that ended longer before the command did is of an earlier launch.
constexpr Duration kLongestLauncherExit = kTimeToAnswerUnderLoad;

}  // namespace

std::string rankLogPath() { return std::string(kMpiFolder) + "/ranks"; }

std::string readRankLog() {
  std::ostringstream text;
  text << std::ifstream(rankLogPath()).rdbuf();
  return text.str();
}

void appendToRankLog(std::string_view news, const std::string& host) {
  const Descriptor file(open(rankLogPath().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
  writeAll(file.get(), std::to_string(wallNow().time_since_epoch().count()) + " " + std::string(news) + " " +
                           host.substr(0, host.find('.')) + "\n");
}

// On a busy node, MPICH can end all ranks before it prints which one aborted.
void nameCulprit(std::string_view output, std::string_view rankLog, Time endedAt, ExitReport& words) {
  // Open MPI on an exit, a signal and an abort; MPICH and Intel MPI on an abort.
  static const RE2 namesRank(R"(Process name: \[\S+,(\d+)\]|noticed that process rank (\d+) |)"
                             R"(MPI_ABORT was invoked on rank (\d+) |Abort\(\d+\) on node (\d+) )",
                             RE2::Latin1);
  static const RE2 killed(R"(signal 9 \(Killed\)|EXIT CODE: 9\b|KILLED BY SIGNAL: 9\b)", RE2::Latin1);
  static const RE2 entry(R"((\d+) ([+-])(\d+) (\S+))");
  std::array<std::string, 4> found;
  RE2::PartialMatch(std::string(output), namesRank, &found.at(0), &found.at(1), &found.at(2), &found.at(3));
  const std::string named = found[0] + found[1] + found[2] + found[3];
  for (const std::string_view line : split(rankLog, '\n')) {
    std::int64_t time = 0;
    std::string sign, rank, host;
    if (!RE2::FullMatch(std::string(line), entry, &time, &sign, &rank, &host)) continue;
    const bool endedFirst =
        sign == "-" && words.culpritHost.empty() && Time(Duration(time)) >= endedAt - kLongestLauncherExit;
    if (named.empty() ? endedFirst : rank == named) words.culpritHost = host;
  }
  // Only that rank's own pod can say whether it ran out of memory, or was taken away.
  const bool onlyPeersSpoke = words.diagnosis->cause == Cause::Unknown && contains(output, "occurred in Socket closed");
  if (!words.culpritHost.empty() && (onlyPeersSpoke || RE2::PartialMatch(std::string(output), killed)))
    words.diagnosis->lostPeer = true;
}

}  // namespace trainingjob::mpi
