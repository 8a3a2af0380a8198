#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "api/cause.h"
#include "api/scan_result.h"
#include "base/times.h"

namespace trainingjob {

// The most that a kubelet keeps of one container's termination message.
inline constexpr std::size_t kMaxTerminationBytes = 4096;

struct SharedMemoryUse {
  std::int64_t used = 0;
  std::int64_t size = 0;

  double ratio() const { return size > 0 ? static_cast<double>(used) / static_cast<double>(size) : 0; }
  bool full() const { return ratio() >= 0.99; }
};

// What the chief's supervisor has found, and the controller may not have heard.
struct UnreportedSaves {
  std::optional<ScanResult> scanResult;
  std::optional<Checkpoint> checkpoint;
  bool writerFinished = false;
};

// What the supervisor says in a termination message. The format can only be added to, since it is also read from a pod
// of another protocol.
struct ExitReport {
  bool toldToStop = false;  // before the command ended, so that an exit 0 is no success
  SharedMemoryUse sharedMemory;
  double cpuCores = 0;
  std::optional<Diagnosis> diagnosis;  // of a command that failed
  std::string interruptedBy;           // the signal, such as SIGINT, unless it was the kubelet's SIGTERM

  // The container can outlast the command by far.
  struct Run {
    int attempt = 0;         // of the last command that it started
    Time endedAt;            // by the node's clock
    bool oomKilled = false;  // in this run; the container's own reason can be that of an earlier one
  };
  std::optional<Run> run;
  std::shared_ptr<const UnreportedSaves> unreported;  // null in all pods but one
  std::string culpritHost;                            // under MPI: where the rank was that brought the launcher down
  std::string lastLines;                              // of the output of a command that failed, as far as there is room
  std::string place;                                  // of the exception that ended it
  std::optional<Divergence> divergence;               // in which the command ended
  bool isOfSetup = false;                             // so no command has run in the pod
};

// What a supervisor adds to the error of a job that lacks a package and has a requirements.txt.
inline constexpr const char* kSetupFlagToAdd = "--setup 'pip install -r requirements.txt'";

// The line that a supervisor writes to the log before each attempt but its pod's first.
std::string attemptMark(int attempt);
// The attempt that a line of a log starts, if it is such a mark.
std::optional<int> attemptMarkedBy(std::string_view line);
// The part of a log after the last such line.
std::string_view sinceLastAttemptMark(std::string_view log);

// The last lines that fit in a status, as a terminal would show them, each printable.
std::string lastLinesOf(std::string_view output);

// The program's own message if it wrote one, then the error, then one line of JSON. A kubelet cuts off the end of a
// message that is too long, so the rest gives way until that line fits in `room` bytes. It needs about 200.
std::string formatTerminationMessage(const std::string& ownMessage, const ExitReport& words,
                                     std::size_t room = kMaxTerminationBytes);

// Leaves the program's own message in `message`. Empty when no supervisor wrote it.
std::optional<ExitReport> takeExitReport(std::string& message);

}  // namespace trainingjob
