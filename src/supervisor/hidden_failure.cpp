#include "supervisor/hidden_failure.h"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <ranges>

#include "api/timing.h"
#include "base/text.h"
#include "diagnosis/exit_diagnosis.h"
#include "supervisor/machine/messages.h"

namespace trainingjob {
namespace {

using Candidates = std::vector<const NotedProcess*>;

// Returns the signal that a shell names in the last lines, or 0. Bash names none within a pipeline.
int signalNamedByShell(std::string_view output) {
  static const RE2 kNotice(R"((?:^|: +\d+ +)(Killed|Terminated|Aborted|Segmentation fault|Bus error)(?:$| \(core|  ))",
                           RE2::Latin1);
  constexpr std::size_t kLastLines = 5;
  const std::map<std::string, int> signals{{"Killed", SIGKILL},
                                           {"Terminated", SIGTERM},
                                           {"Aborted", SIGABRT},
                                           {"Bus error", SIGBUS},
                                           {"Segmentation fault", SIGSEGV}};
  const auto lines = split(lastBytes(output, 4096), '\n');
  std::string name;
  for (std::size_t i = lines.size() - std::min(lines.size(), kLastLines); i < lines.size(); ++i)
    RE2::PartialMatch(std::string(lines[i]), kNotice, &name);
  return name.empty() ? 0 : signals.at(name);
}

std::string_view scriptOf(const NotedProcess& process) {
  const std::size_t end = process.command.find(".py ");
  return std::string_view(process.command).substr(0, end);
}

// A later try of the same script takes its place.
bool wasTriedAgain(const NotedProcess& process, const Candidates& siblings, const CleanExit& exit) {
  return std::ranges::any_of(siblings, [&](const NotedProcess* later) {
    if (later <= &process || later->startedAt < process.endedAt) return false;
    const bool mayHaveStepped = !exit.lastStep || later->startedAt <= exit.lastStep->notAfter;
    return mayHaveStepped ? scriptOf(*later) == scriptOf(process) : later->command == process.command;
  });
}

Duration runTimeOf(const NotedProcess* process, const Candidates& siblings, const CleanExit& exit) {
  const auto next = std::ranges::upper_bound(siblings, process);
  return process->endedAt.value_or(next != siblings.end() ? (*next)->startedAt : exit.time) - process->startedAt;
}

// Whether a process that failed may be the trainer though others followed it. An evaluation can show steps too.
bool mayHaveTrained(const NotedProcess* failed, const Candidates& siblings, const CleanExit& exit) {
  constexpr Duration kLongestEvaluation = 10min;
  if (failed->isInBackground) return false;
  if (exit.lastStep && (!failed->usedFramework || failed->isOptional || failed->startedAt > exit.lastStep->notAfter))
    return false;
  // A script with a typo runs for no time at all.
  const bool isNeededScript = !exit.lastStep && !failed->isOptional && contains(failed->command, ".py ");
  const Duration bar = std::max(runTimeOf(failed, siblings, exit), isNeededScript ? kLongestEvaluation : 0s);
  return std::ranges::none_of(siblings, [&](const NotedProcess* other) {
    return (other > failed || !isNeededScript) && runTimeOf(other, siblings, exit) > bar;
  });
}

// With no step to go by, these are the last process and the last to use a framework.
Candidates likeliestTrainers(const Candidates& siblings) {
  const auto newestFirst = siblings | std::views::reverse;
  const auto last = std::ranges::find(newestFirst, false, &NotedProcess::isFilter);
  const auto lastWithFramework = std::ranges::find(newestFirst, true, &NotedProcess::usedFramework);
  if (last == newestFirst.end()) return siblings;
  if (lastWithFramework == newestFirst.end()) return {*last};
  return (*last)->isOptional ? Candidates{*lastWithFramework} : Candidates{*lastWithFramework, *last};
}

// Returns the children of that Python, or of none, that ran when the last step was taken.
Candidates trainersBelow(pid_t parent, const CleanExit& exit) {
  Candidates siblings;
  for (const NotedProcess& process : exit.processes) {
    if (process.parent == parent) siblings.push_back(&process);
  }
  Candidates trainers = exit.lastStep ? siblings : likeliestTrainers(siblings);
  std::erase_if(trainers, [&](const NotedProcess* process) {
    // A filter can hold the last lines back until their writer has ended.
    const bool missedTheStep =
        exit.lastStep && (process->startedAt > exit.lastStep->notAfter ||
                          process->endedAt.value_or(exit.time) + kClockSkew < exit.lastStep->notBefore);
    return missedTheStep;
  });
  for (const NotedProcess* process : siblings) {
    if (parent == 0 && process->failed() && mayHaveTrained(process, siblings, exit)) trainers.push_back(process);
  }
  std::erase_if(trainers,
                [&](const NotedProcess* each) { return !each->endedWell() && wasTriedAgain(*each, siblings, exit); });
  return trainers;
}

// Whether a process that ended well was the trainer rather than the other, which may be a monitor.
bool vouchesFor(const NotedProcess& sound, const NotedProcess& other) {
  return sound.endedWell() && !sound.isFilter && (!sound.isInBackground || other.isKillable);
}

// A script that ends with its Python, or stops at any error, has passed the exit code on.
bool passesExitCodeOn(std::string script) {
  static const RE2 kLastLine(
      R"((?:^|[;\n]|&&)\s*(?:\w+=\S* +|exec +)*\S*(python[\d.]*|torchrun|accelerate|deepspeed) [^;|&\n]*\s*$)",
      RE2::Latin1);
  RE2::GlobalReplace(&script, R"(\\\n|>&\d)", " ");
  return RE2::PartialMatch(script, kLastLine) || (contains(script, "set -e") && !contains(script, "|"));
}

bool ranOutOfTime(const NotedProcess& process, const CleanExit& exit) {
  return process.timeLimit > 0s && process.endedAt.value_or(exit.time) + std::min(kClockSkew, process.timeLimit / 2) >=
                                       process.startedAt + process.timeLimit;
}

int codeOfFailed(const NotedProcess& process, const Candidates& trainers, const CleanExit& exit) {
  const bool wasSignalled = process.exitCode == keeper::exitCodeOfSignal(SIGTERM) ||
                            contains(process.traceback, "\nKeyboardInterrupt") ||
                            contains(process.traceback, "SignalException");
  // Such as a monitor that fails once training is over, or a plot that is made after it.
  const bool outlivedTheTrainer = std::ranges::any_of(trainers, [&](const NotedProcess* other) {
    return vouchesFor(*other, process) && other->endedAt < process.endedAt &&
           (process.startedAt < other->endedAt || exit.reachedTotal != false);
  });
  return outlivedTheTrainer || (wasSignalled && (process.isKillable || process.parent != 0)) ? 0 : process.exitCode;
}

int codeOfKilled(const NotedProcess& process, const Candidates& trainers, const CleanExit& exit) {
  const bool anotherTrained = std::ranges::any_of(trainers, [&](const NotedProcess* other) {
    return vouchesFor(*other, process) && exit.lastStep && other->startedAt < exit.lastStep->notBefore &&
           other->endedAt > process.startedAt;
  });
  const int signal = exit.oomKilled ? SIGKILL : signalNamedByShell(exit.endOfOutput);
  // A Python program that kills its child knows of that.
  if (anotherTrained || process.parent != 0 || signal == SIGTERM) return 0;
  // An exit from C leaves no note either.
  if (signal == 0 && (process.isKillable || exit.reachedTotal == true)) return 0;
  return keeper::exitCodeOfSignal(signal != 0 ? signal : SIGKILL);
}

int codeAmong(const Candidates& trainers, const CleanExit& exit) {  // NOLINT(misc-no-recursion)
  for (const NotedProcess* process : trainers) {
    if (ranOutOfTime(*process, exit)) continue;
    int code = 0;
    if (process->failed()) {
      code = codeOfFailed(*process, trainers, exit);
    } else if (!process->endedAt && !process->isTheCommand) {
      code = codeOfKilled(*process, trainers, exit);
    } else if (!process->usedFramework && process->parent == 0 && process->pid != 0 && exit.lastStep) {
      // It may be a driver, which has taken no notice of its child's end. A sweep may lose a trial.
      const auto isSoundTrial = [&](const NotedProcess& child) {
        return child.parent == process->pid && child.endedWell() && child.usedFramework;
      };
      if (std::ranges::none_of(exit.processes, isSoundTrial)) code = codeAmong(trainersBelow(process->pid, exit), exit);
    }
    if (code != 0) return code;
  }
  return 0;
}

}  // namespace

int exitCodeOfTrainer(const CleanExit& exit) {
  const Candidates trainers = trainersBelow(0, exit);
  if (const int code = codeAmong(trainers, exit); code != 0) return code;
  // Python exits 0 whatever has become of its threads and of the processes that it has joined.
  if (exit.reachedTotal == false && endsInErrorOfAWorker(exit.endOfOutput)) return 1;
  const auto hasSpoken = [](const NotedProcess* process) { return !process->isFilter || !process->endedWell(); };
  if (std::ranges::any_of(trainers, hasSpoken)) return 0;

  // The trainer had no hook, so only its log can tell.
  if (!exit.shellScript || passesExitCodeOn(*exit.shellScript) || exit.reachedTotal == true) return 0;
  const int signal = signalNamedByShell(exit.endOfOutput);
  if (signal != 0 && signal != SIGTERM && exit.lastStep) return keeper::exitCodeOfSignal(signal);
  return signal == 0 && endsInError(exit.endOfOutput) ? 1 : 0;
}

}  // namespace trainingjob
