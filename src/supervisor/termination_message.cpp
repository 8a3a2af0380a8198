#include "supervisor/termination_message.h"

#include <sys/statvfs.h>

#include <cstring>

#include "diagnosis/exit_diagnosis.h"
#include "supervisor/mpi/rank_log.h"

namespace trainingjob {

SharedMemoryUse measureSharedMemory() {
  struct statvfs space{};
  if (statvfs("/dev/shm", &space) != 0) return {};
  return {static_cast<std::int64_t>((space.f_blocks - space.f_bfree) * space.f_frsize),
          static_cast<std::int64_t>(space.f_blocks * space.f_frsize)};
}

std::string composeTerminationMessage(const SupervisorOptions& options, const SharedState& shared,
                                      const std::string& endOfOutput, double cpuCores,
                                      std::shared_ptr<const UnreportedSaves> unreported) {
  const Outcome& outcome = *shared.outcome.get();
  ExitReport words{.toldToStop = outcome.toldToStop, .sharedMemory = measureSharedMemory(), .cpuCores = cpuCores};
  if (outcome.interruptedBy != 0) words.interruptedBy = std::string("SIG") + sigabbrev_np(outcome.interruptedBy);
  if (outcome.exitCode != 0 && !outcome.stoppedByDirective) {
    words.diagnosis = diagnoseExit(outcome.exitCode, "Error", endOfOutput);
    words.lastLines = lastLinesOf(endOfOutput);
    if (options.runsMpi()) mpi::nameCulprit(endOfOutput, mpi::readRankLog(), outcome.endedAt, words);
  }
  words.unreported = std::move(unreported);
  if (options.settings) words.run = {shared.attempt, outcome.endedAt, outcome.oomKilled};
  return formatTerminationMessage(readSmallFile(options.terminationLog), words,
                                  options.terminationBytes.value_or(kMaxTerminationBytes));
}

}  // namespace trainingjob
