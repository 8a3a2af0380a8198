#include "progress/command_state.h"

#include <algorithm>

namespace trainingjob {

bool recordProcess(const ProcessReport& process, Time now, Pod& pod) {
  pod.supervised |= pod.byEntrypoint;
  if (!pod.supervised) return false;
  inferRunning(pod);
  const bool begun = !pod.command || process.attempt > pod.command->attempt;
  if (begun) pod.command = {.attempt = process.attempt};
  SupervisedCommand& command = *pod.command;
  command.heardAt = now;
  command.knownUntil = std::max(command.knownUntil, std::min(now, process.sentAt.value_or(now)));
  if (process.attempt < command.attempt) return false;

  const bool failed = process.exitCode && !command.failure;
  if (failed) command.failure = reportedExit(pod, *process.exitCode, process.terminationMessage, now);
  const bool stopped = process.state == ProcessReport::State::Stopped && !command.stopped;
  command.stopped |= stopped;
  return begun || failed || stopped;
}

}  // namespace trainingjob
