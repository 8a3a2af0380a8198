#pragma once

#include <vector>

#include "api/spec.h"
#include "supervisor/process_tree.h"

// Tells the processes that train from the shells, launchers and helpers around them.
namespace trainingjob {

bool isNameOfShell(std::string_view name);

bool mayTrain(const ProcessInfo& process);

// Or accelerate, when it runs torchrun's agent.
bool isTorchrun(const ProcessInfo& process);
bool isDataLoaderWorker(const ProcessInfo& process);
// Whether it serves the script while that saves on SIGTERM. A DataLoader raises an error when its workers die, and a
// print does when its filter has. The script stops the first itself, and the others end with their input.
bool isHelper(const ProcessInfo& process);
bool isRayDaemon(const ProcessInfo& process);

int numberOf(SaveSignal signal);

// The processes that will answer the signal with a save.
struct SaveHandlers {
  std::vector<pid_t> pids;
  bool areShells = false;  // whose traps run only once their commands have had the signal too
};

// A launcher is never one: torchrun would pass the signal on a second time, and kill its workers 30 s later.
SaveHandlers findSaveHandlers(const std::vector<ProcessInfo>& processes, int signal);

// The shells and drivers above them, parents first. In `train && publish`, one would take a save and an exit for the
// end.
std::vector<pid_t> wrappersOf(const std::vector<pid_t>& handlers, const std::vector<ProcessInfo>& processes);

// These are for the trainers that the Python hook knows, which then go on.
bool canAskToSave(const std::vector<ProcessInfo>& processes);
void askToSave(const std::vector<ProcessInfo>& processes);

}  // namespace trainingjob
