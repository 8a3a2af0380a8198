#include "supervisor/termination_message.h"

#include <re2/re2.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>

#include "diagnosis/exit_diagnosis.h"
#include "launch/ray.h"
#include "supervisor/machine/messages.h"
#include "supervisor/mpi/rank_log.h"
#include "supervisor/ray/blame.h"
#include "supervisor/stacks/process_notes.h"

namespace trainingjob {

namespace {

// Returns the processes whose exceptions may have ended the command, the first to fail first.
std::vector<NotedProcess> raisersIn(const SharedState& shared) {
  std::vector<NotedProcess> processes = parseNotes(shared.hook.read(HookFile::Notes));
  Time lastStart;
  for (const NotedProcess& process : processes) {
    if (process.parent == 0 && (process.isTheCommand || !process.endedWell())) lastStart = process.startedAt;
  }
  std::erase_if(processes, [&](const NotedProcess& process) {
    return process.traceback.empty() || (process.parent != 0 && !process.rank) || process.endedAt < lastStart;
  });
  std::ranges::stable_sort(processes, {}, &NotedProcess::endedAt);
  return processes;
}

// A process cannot note which signal has ended it, so SIGKILL stands for any.
std::string whatBecameOfTheTrainer(int exitCode) {
  if (exitCode > keeper::exitCodeOfSignal(0)) return "a signal ended the process that trained";
  return "the process that trained exited with code " + std::to_string(exitCode);
}

void suggestSetup(const SupervisorOptions& options, Diagnosis& diagnosis) {
  static const RE2 kMissingPackage("No module named |(torchrun|accelerate|deepspeed): (command )?not found");
  if (options.settings && options.settings->setup.empty() && RE2::PartialMatch(diagnosis.message, kMissingPackage) &&
      access("requirements.txt", F_OK) == 0)
    diagnosis.message += std::string(" (to install requirements.txt, add ") + kSetupFlagToAdd + ")";
}

void explainFailure(const SupervisorOptions& options, const SharedState& shared, const std::string& endOfOutput,
                    ExitReport& words) {
  const Outcome& outcome = *shared.outcome.get();
  std::vector<NotedProcess> raisers = raisersIn(shared);
  for (NotedProcess& process : raisers) process.traceback = options.secrets.mask(process.traceback);
  std::string log = options.secrets.mask(withoutEscapes(endOfOutput));
  const auto isInLog = [&](const NotedProcess& process) {
    const auto lines = split(trim(process.traceback), '\n');
    return lines.empty() || contains(log, lines.back());
  };
  // The command has sent its errors to a file.
  if (outcome.exitCode == 1 && !raisers.empty() && std::ranges::none_of(raisers, isInLog))
    log += "\n" + raisers.front().traceback;
  words.diagnosis = diagnoseExit(outcome.exitCode, "Error", log);
  // The peer that was lost may be a rank of this pod, whose own error came first.
  if (words.diagnosis->lostPeer && !raisers.empty() && raisers.front().rank) {
    if (auto first = diagnoseExit(outcome.exitCode, "Error", raisers.front().traceback); !first.lostPeer)
      words.diagnosis = std::move(first);
  }
  // The end of the log is then by whatever the shell ran next.
  if (outcome.wasHidden && words.diagnosis->cause == Cause::Unknown && !endsInError(log) &&
      !endsInErrorOfAWorker(log)) {
    if (raisers.empty()) {
      words.diagnosis->message = whatBecameOfTheTrainer(outcome.exitCode) + ", and its shell went on";
    } else {
      words.diagnosis = diagnoseExit(outcome.exitCode, "Error", raisers.front().traceback);
    }
  }
  words.lastLines = lastLinesOf(log);
  if (options.runsMpi()) mpi::nameCulprit(log, mpi::readRankLog(), outcome.endedAt, words);
  if (options.runsRay())
    words.culpritHost = ray::hostOfFailedActor(log, words.diagnosis->message, readSmallFile(kRayNodesFile));

  constexpr std::size_t kBytesCompared = 200;
  const std::string gist = words.diagnosis->message.substr(0, kBytesCompared);
  const auto raiser =
      std::ranges::find_if(raisers, [&](const NotedProcess& each) { return contains(each.traceback, gist); });
  if (raiser == raisers.end()) return;
  // Where torchrun found its rank dead is of no use.
  if (!contains(raiser->traceback, "ChildFailedError")) words.place = raiser->place;
  // A launcher can outlive its rank by far. A rank that only lost a peer must not seem to have failed before that peer.
  if (words.run && !words.diagnosis->lostPeer)
    words.run->endedAt = std::clamp(*raiser->endedAt, outcome.endedAt - kLongestOutage, outcome.endedAt);
}

}  // namespace

SharedMemoryUse measureSharedMemory() {
  struct statvfs space{};
  if (statvfs("/dev/shm", &space) != 0) return {};
  return {static_cast<std::int64_t>((space.f_blocks - space.f_bfree) * space.f_frsize),
          static_cast<std::int64_t>(space.f_blocks * space.f_frsize)};
}

std::string composeTerminationMessage(const SupervisorOptions& options, const SharedState& shared,
                                      const std::string& endOfOutput, double cpuCores,
                                      std::shared_ptr<const UnreportedSaves> unreported,
                                      std::optional<Divergence> divergence) {
  const Outcome& outcome = *shared.outcome.get();
  ExitReport words{.toldToStop = outcome.toldToStop, .sharedMemory = measureSharedMemory(), .cpuCores = cpuCores};
  if (outcome.interruptedBy != 0) words.interruptedBy = std::string("SIG") + sigabbrev_np(outcome.interruptedBy);
  if (options.settings) words.run = {shared.attempt, outcome.endedAt, outcome.oomKilled};
  if (outcome.exitCode != 0 && !outcome.stoppedByDirective) {
    explainFailure(options, shared, endOfOutput, words);
    suggestSetup(options, *words.diagnosis);
  }
  words.unreported = std::move(unreported);
  words.divergence = divergence;
  return formatTerminationMessage(options.secrets.mask(readSmallFile(options.terminationLog)), words,
                                  options.terminationBytes.value_or(kMaxTerminationBytes));
}

}  // namespace trainingjob
