#include "supervisor/ray/pod.h"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <latch>
#include <mutex>
#include <thread>

#include "base/text.h"
#include "diagnosis/exit_diagnosis.h"
#include "launch/ray.h"
#include "supervisor/keeper/command.h"
#include "supervisor/keeper/family.h"
#include "supervisor/peers/key.h"
#include "supervisor/termination_message.h"

namespace trainingjob::ray {
namespace {

using peers::Channel;
using peers::Kind;

peers::Port headPort() {
  const std::string address = variable(kRayHeadVariable);
  return parseNumber<peers::Port>(address.substr(address.rfind(':') + 1)).value_or(0);
}
peers::Port keyPort() { return headPort() + 1; }

// An earlier attempt may have run in this pod, and a node that is killed leaves what it has spilled to disk.
void removeWhatIsLeft() {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const char* file : {kRayTokenFile, kRayNodesFile}) fs::remove(file, ignored);
  for (const auto& session : fs::directory_iterator(fs::temp_directory_path(ignored) / "ray", ignored)) {
    for (const auto& entry : fs::directory_iterator(session, ignored)) {
      if (entry.path().filename().native().starts_with("ray_spilled_objects")) fs::remove_all(entry, ignored);
    }
  }
}

// Returns once the node runs, and exits if it does not.
void startNode(std::vector<std::string> words) {
  // By default /dev/shm is half of the memory, so this is Ray's own share of that. The rest is for NCCL and loaders.
  constexpr std::int64_t kLeastStore = 80 << 20;
  const std::int64_t store = std::max(measureSharedMemory().size / 10 * 6, kLeastStore);
  words.insert(words.begin(),
               {"ray", "start", "--disable-usage-stats", "--object-store-memory=" + std::to_string(store)});
  if (const std::string gpus = variable(kRayGpusVariable); !gpus.empty()) words.push_back("--num-gpus=" + gpus);
  const std::string options = variable("TRAINING_RAY_OPTIONS");
  for (const std::string_view option : split(options, ' ')) {
    if (!option.empty()) words.emplace_back(option);
  }
  const pid_t pid = fork();
  if (pid < 0) cannotSupervise("fork");
  if (pid == 0) {
    // With it, a head would be taken for one that is there already.
    unsetenv("RAY_ADDRESS");
    executeWords(std::move(words));
  }
  int status = 0;
  waitpid(pid, &status, 0);
  if (status != 0) _exit(exitCodeOfStatus(status));
}

// Has each worker join, and again whenever one has restarted alone.
[[noreturn]] void admitWorkers(const std::vector<std::string>& hosts, const std::string& key,
                               const Doorbell& allJoined) {
  const Descriptor listener = peers::listenForPeers(keyPort());
  std::latch headListens(1), joining(std::ssize(hosts));
  std::mutex fileMutex;
  const auto admit = [&](const std::string& host) {
    for (bool hasJoined = false;;) {
      const Channel worker = peers::handKeyTo(host, keyPort(), key);
      worker.noticePowerCut();
      headListens.wait();
      if (!worker.send(Kind::Command) || !worker.receive()) continue;
      {
        const std::scoped_lock lock(fileMutex);
        std::ofstream(kRayNodesFile, std::ios::app)
            << worker.peerAddress() << ' ' << host.substr(0, host.find('.')) << '\n';
      }
      if (!std::exchange(hasJoined, true)) joining.count_down();
      worker.receive();
    }
  };
  for (const std::string& host : hosts) std::thread(admit, host).detach();
  std::thread([&] {
    while (!Channel::dial(variable(kRayOwnHostVariable), headPort()).isOpen()) std::this_thread::sleep_for(20ms);
    headListens.count_down();
    joining.wait();
    allJoined.ring();
  }).detach();
  while (true) peers::answerWithDigest(listener, key);
}

[[noreturn]] void runHead(std::vector<std::string> command) {
  if (command.empty()) exitSaying(kNoSuchCommand, "a Ray job's chief needs a command");
  const std::string all = variable(kRayHostsVariable), key = peers::makeKey(kRayTokenFile);
  std::vector<std::string> workers;
  for (const std::string_view host : split(all, ',')) {
    if (host != variable(kRayOwnHostVariable)) workers.emplace_back(host);
  }
  const Doorbell allJoined;
  const Pipe admitterLives;
  // It is no child of the command, which may wait for all of those.
  if (const pid_t child = fork(); child != 0) {
    waitpid(child, nullptr, 0);
  } else if (fork() == 0) {
    prctl(PR_SET_NAME, kRayAdmitter);
    admitWorkers(workers, key, allJoined);
  } else {
    _exit(0);
  }
  close(admitterLives.writeEnd.get());
  startNode({"--head", "--port=" + std::to_string(headPort())});
  std::array<pollfd, 2> sources{{{allJoined.descriptor(), POLLIN, 0}, {admitterLives.readEnd.get(), POLLIN, 0}}};
  while (poll(sources.data(), sources.size(), -1) < 0) continue;
  if (sources[1].revents != 0) _exit(1);
  executeWords(std::move(command));
}

Channel awaitChief() {
  const Descriptor listener = peers::listenForPeers(keyPort());
  for (peers::Doorkeeper doorkeeper(keyPort(), kRayTokenFile);;) {
    Channel caller = peers::acceptPeer(listener);
    if (doorkeeper.admits(caller) && caller.receive()) return caller;
  }
}

[[noreturn]] void runWorker() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Channel chief = awaitChief();
  startNode({"--address=" + variable(kRayHeadVariable)});
  chief.send(Kind::Exit);
  siginfo_t ended{};
  while (waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0 && readProcess(ended.si_pid).name != "raylet")
    waitpid(ended.si_pid, nullptr, 0);
  const int code = ended.si_code == CLD_EXITED ? ended.si_status : keeper::exitCodeOfSignal(ended.si_status);
  exitSaying(std::max(code, 1), "this pod's Ray node has stopped; its logs are in /tmp/ray/session_latest/logs");
}

}  // namespace

void runPod(std::vector<std::string> command) {
  removeWhatIsLeft();
  if (variable(kRayOwnHostVariable) == variable("TRAINING_CHIEF_HOST")) runHead(std::move(command));
  runWorker();
}

}  // namespace trainingjob::ray
