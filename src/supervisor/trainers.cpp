#include "supervisor/trainers.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <ranges>

#include "launch/ray.h"
#include "supervisor/stacks/python_agent.h"
#include "supervisor/system.h"

namespace trainingjob {

namespace {

bool isShell(const ProcessInfo& process) {
  if (isNameOfShell(process.name)) return true;
  // A script with a #! line goes by its own name.
  std::error_code gone;
  const auto program = std::filesystem::read_symlink("/proc/" + std::to_string(process.pid) + "/exe", gone).filename();
  return isNameOfShell(program.native());
}

AgentState agentStateOf(pid_t pid) {
  const auto agent = PythonAgent::find(pid);
  return agent ? agent->state().value_or(AgentState{}) : AgentState{};
}

}  // namespace

bool isNameOfShell(std::string_view name) {
  constexpr std::array<std::string_view, 5> kShells{"sh", "bash", "dash", "zsh", "ash"};
  return std::ranges::count(kShells, name) > 0;
}

bool mayTrain(const ProcessInfo& process) {
  static const RE2 kAttendant(
      R"(tee|cat|grep|sed|sleep|tail|timeout|time|uv|conda|srun|tini|dumb-init|)"
      R"(mpirun|mpiexec.*|[op]rterun|[op]rted|hydra_.*|horovodrun|pdsh|ssh|supervisor|)"
      R"(pt_data_worker|pt_elastic|torchrun|accelerate|deepspeed|wandb.*|gpu_stats|nvidia-smi)");
  static const RE2 kAttendingModule(
      R"(^\S+ (-\w )*(\S*/(torchrun|accelerate|deepspeed|horovodrun) |)"
      R"(-m (torch\.distributed\.(run|launch)|accelerate|deepspeed\.launcher|wandb))|)"
      R"(multiprocessing\.(resource_tracker|forkserver)|compile_worker|torch_shm_manager)");
  if (process.state == 'Z' || RE2::FullMatch(process.name, kAttendant) || isShell(process) || isRayDaemon(process))
    return false;
  std::string words = readSmallFile("/proc/" + std::to_string(process.pid) + "/cmdline");
  std::ranges::replace(words, '\0', ' ');
  return !RE2::PartialMatch(words, kAttendingModule);
}

bool isTorchrun(const ProcessInfo& process) {
  return !process.isFork && (process.name == "pt_elastic" || process.name == "torchrun");
}

bool isDataLoaderWorker(const ProcessInfo& process) { return process.name == "pt_data_worker"; }

bool isRayDaemon(const ProcessInfo& process) {
  static const RE2 kOfRay(R"(/ray/(dashboard/|autoscaler/|_private/(log_monitor|runtime_env/agent)))"
                          R"(|ray\.util\.client\.server|^ray-dashboard|^ray::(Dashboard|RuntimeEnv)Agent)",
                          RE2::Latin1);
  return process.name == "raylet" || process.name == "gcs_server" || process.name == kRayAdmitter ||
         ((process.name.starts_with("python") || process.name.starts_with("ray")) &&
          RE2::PartialMatch(readSmallFile("/proc/" + std::to_string(process.pid) + "/cmdline"), kOfRay));
}

bool isHelper(const ProcessInfo& process) {
  constexpr std::array kFilters{"tee", "cat", "grep", "sed", "awk", "gawk", "mawk", "tr", "ts", "logger"};
  return isDataLoaderWorker(process) || isRayDaemon(process) || process.name.starts_with("ray::") ||
         (std::ranges::find(kFilters, process.name) != kFilters.end() && readsOwnPipe(process.pid));
}

int numberOf(SaveSignal signal) {
  constexpr std::array kNumbers{SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2};
  return kNumbers.at(static_cast<std::size_t>(signal));
}

SaveHandlers findSaveHandlers(const std::vector<ProcessInfo>& processes, int signal) {
  SaveHandlers trainers, shells{.areShells = true};
  for (const ProcessInfo& process : processes) {
    if (process.state == 'Z' || isHelper(process)) continue;
    if (signal == SIGTERM && mayTrain(process) && agentStateOf(process.pid).takesStop) {
      trainers.pids.push_back(process.pid);
      continue;
    }
    if (!process.catches(signal)) continue;
    if (isShell(process)) shells.pids.push_back(process.pid);
    // The workers of a rank's pool have only inherited the handler.
    if (mayTrain(process) && !(process.isFork && agentStateOf(process.parent).rank))
      trainers.pids.push_back(process.pid);
  }
  return trainers.pids.empty() && !shells.pids.empty() ? shells : trainers;
}

bool canAskToSave(const std::vector<ProcessInfo>& processes) {
  return std::ranges::any_of(processes,
                             [](const ProcessInfo& each) { return mayTrain(each) && agentStateOf(each.pid).canSave; });
}

void askToSave(const std::vector<ProcessInfo>& processes) {
  for (const ProcessInfo& process : processes) {
    if (const auto agent = PythonAgent::find(process.pid)) agent->askToSave();
  }
}

std::vector<pid_t> wrappersOf(const std::vector<pid_t>& handlers, const std::vector<ProcessInfo>& processes) {
  std::set<pid_t> above;
  for (const ProcessInfo& process : processes | std::views::reverse) {
    if (above.contains(process.pid) || std::ranges::count(handlers, process.pid) > 0) above.insert(process.parent);
  }
  std::vector<pid_t> wrappers;
  for (const ProcessInfo& process : processes) {
    if (!above.contains(process.pid) || std::ranges::count(handlers, process.pid) > 0) continue;
    // A launcher may hold the group's store, which a save can need.
    if (isShell(process) || !process.catches(SIGTERM)) wrappers.push_back(process.pid);
  }
  return wrappers;
}

}  // namespace trainingjob
