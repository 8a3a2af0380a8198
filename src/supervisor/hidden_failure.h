#pragma once

#include "supervisor/stacks/process_notes.h"

// Finds the failure that a shell has not passed on, as in `train | tee log` and `train; echo done`. Pure.
namespace trainingjob {

// What is known when the command has exited 0.
struct CleanExit {
  std::vector<NotedProcess> processes;  // but for those that still run
  Time time;
  // The last step was taken between these two.
  struct LastStep {
    Time notBefore;
    Time notAfter;
  };
  std::optional<LastStep> lastStep;
  std::optional<bool> reachedTotal;        // empty if the script shows no total
  std::optional<std::string> shellScript;  // if the command is a shell, as far as its text is known
  bool oomKilled = false;                  // some process was
  std::string endOfOutput;
};

// Returns the exit code of the last process that trained. It is 0 for one that its wrapper has ended on purpose.
int exitCodeOfTrainer(const CleanExit& exit);

}  // namespace trainingjob
