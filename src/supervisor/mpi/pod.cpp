#include "supervisor/mpi/pod.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "api/names.h"
#include "api/timing.h"
#include "base/text.h"
#include "diagnosis/exit_diagnosis.h"
#include "launch/mpi.h"
#include "supervisor/keeper/command.h"
#include "supervisor/mpi/rank_log.h"
#include "supervisor/mpi/rank_watch.h"
#include "supervisor/mpi/settings.h"
#include "supervisor/mpi/worker.h"

namespace trainingjob::mpi {
namespace {

constexpr std::size_t kMostCallsAtOnce = 32;

// MPICH and Horovod call a pod by its bare host name. With this, glibc looks for that among the job's.
void searchJobsDomain() {
  const std::string own = variable(kMpiOwnHostVariable), settings = readSmallFile("/etc/resolv.conf");
  for (const std::string_view line : split(settings, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() < 2 || words[0] != "search") continue;
    const std::string first(words[1]);
    std::string domains = first;
    domains.append(" ").append(own.substr(own.find('.') + 1)).append(".").append(first);
    for (std::size_t i = 2; i < words.size(); ++i) domains.append(" ").append(words[i]);
    setenv("LOCALDOMAIN", domains.c_str(), /*replace=*/0);
  }
}

// An earlier attempt may have run in this pod.
void preparePod() {
  const std::filesystem::path shell = kMpiRemoteShell;
  std::error_code ignored;
  for (const std::string& file : {keyPath(), rankLogPath()}) std::filesystem::remove(file, ignored);
  std::filesystem::create_directory(shell.parent_path(), ignored);
  std::filesystem::create_symlink(kSupervisorInPod, shell, ignored);
  // Horovod and DeepSpeed call ssh by that name.
  const std::string path = variable("PATH");
  setenv("PATH", (shell.parent_path().native() + ":" + (path.empty() ? "/usr/bin:/bin" : path)).c_str(), 1);
  // Open MPI words its command for the shell that this names.
  setenv("SHELL", "/bin/sh", /*replace=*/0);
  searchJobsDomain();
}

// Returns the hosts.
std::vector<std::string> writeHostfiles() {
  const std::string list = variable(kMpiHostsVariable);
  std::vector<std::string> hosts;
  std::string forOpenMpi, forHydra;
  for (const std::string_view entry : split(list, ',')) {
    const std::size_t colon = entry.rfind(':');
    forOpenMpi.append(hosts.emplace_back(entry.substr(0, colon))).append(" slots=").append(entry.substr(colon + 1)) +=
        '\n';
    forHydra.append(entry) += '\n';
  }
  writeSmallFile(kMpiHostfile, forOpenMpi);
  writeSmallFile(kHydraHostfile, forHydra);
  return hosts;
}

void awaitWorkers(std::vector<std::string> hosts, const std::string& key) {
  std::erase(hosts, variable(kMpiOwnHostVariable));
  const Descriptor listener = peers::listenForPeers(jobPort());
  std::atomic<std::size_t> next = 0, ready = 0;
  const Doorbell allAreReady;
  std::vector<std::jthread> callers;
  while (callers.size() < std::min(hosts.size(), kMostCallsAtOnce)) {
    callers.emplace_back([&] {
      for (std::size_t own = next++; own < hosts.size(); own = next++) {
        peers::handKeyTo(hosts[own], jobPort(), key);
        if (++ready == hosts.size()) allAreReady.ring();
      }
    });
  }
  while (ready < hosts.size()) {
    std::array<pollfd, 2> sources{{{listener.get(), POLLIN, 0}, {allAreReady.descriptor(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), -1);
    if (sources[0].revents != 0) peers::answerWithDigest(listener, key);
  }
}

// Leaves a process that lasts as long as this one. It is no child of the command, which may wait for all of those.
void watchOwnRanks() {
  const pid_t command = getpid();
  const Descriptor commandsEnd(static_cast<int>(syscall(SYS_pidfd_open, command, 0)));
  if (commandsEnd.get() < 0) return;
  if (const pid_t child = fork(); child != 0) {
    waitpid(child, nullptr, 0);
    return;
  }
  if (fork() != 0) _exit(0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) close(stream);
  RankWatch ranks(command, [](const std::string& news) { appendToRankLog(news, variable(kMpiOwnHostVariable)); });
  for (std::vector<pollfd> end{{commandsEnd.get(), POLLIN, 0}}; end[0].revents == 0;) ranks.await(end);
  _exit(0);
}

}  // namespace

void runPod(std::vector<std::string> command) {
  preparePod();
  if (variable(kMpiOwnHostVariable) != variable("TRAINING_CHIEF_HOST")) serveLaunches();
  if (command.empty()) exitSaying(kNoSuchCommand, "an MPI job's chief needs a command, such as mpirun python train.py");
  const std::vector<std::string> hosts = writeHostfiles();
  if (hosts.empty())
    exitSaying(kNoSuchCommand, "no replica has a slot; give the job workers, or raise its chief's slots");
  awaitWorkers(hosts, peers::makeKey(keyPath()));
  watchOwnRanks();
  executeWords(std::move(command));
}

}  // namespace trainingjob::mpi
