#include "supervisor/supervise.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/text.h"
#include "supervisor/dns.h"
#include "supervisor/observer.h"
#include "supervisor/process_tree.h"
#include "supervisor/relay.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

constexpr int kCannotSupervise = 125;
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;
constexpr int kSignalBase = 128;
constexpr int kLooksAlone = 3;
constexpr int kPipeBytes = 1 << 20;
constexpr Duration kLongestObserverStart = 5s;

[[noreturn]] void fail(int code, const std::string& what) {
  writeAll(STDERR_FILENO, "trainingjob-supervisor: " + what + "\n");
  _exit(code);
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(kCannotSupervise, std::string("pipe: ") + std::strerror(errno));
    readEnd = ends[0];
    writeEnd = ends[1];
  }

  int readEnd;
  int writeEnd;
};

[[noreturn]] void execute(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  const std::string name = printable(command[0], 200);
  fail(error == ENOENT ? kNotFound : kNotExecutable,
       name + ": " + (error == ENOENT ? "command not found" : std::strerror(error)));
}

[[noreturn]] void becomeCommand(const SupervisorOptions& options, const std::array<Pipe, 2>& output, int observerReady,
                                const sigset_t& originalMask) {
  // In a group of its own, a script's `kill 0` is not taken for an order to stop.
  const bool foreground = tcgetpgrp(STDIN_FILENO) == getpgrp();
  setpgid(0, 0);
  if (foreground) tcsetpgrp(STDIN_FILENO, getpgrp());
  pthread_sigmask(SIG_SETMASK, &originalMask, nullptr);
  dup2(output[0].writeEnd, STDOUT_FILENO);
  dup2(output[1].writeEnd, STDERR_FILENO);
  awaitNames(options.awaitedHosts);
  // The observer must see which checkpoints are old before the command can write a new one.
  awaitReadable(observerReady, kLongestObserverStart);
  execute(options.command);
}

// The command and all that it has started.
class Family {
 public:
  Family(pid_t command, pid_t observer) : command_(command), observer_(observer) {}

  // Returns the command's exit status.
  int await(const sigset_t& signals, SharedState& shared) {
    while (!exitCode_ || (stopping_ && !members().empty())) {
      siginfo_t received{};
      const timespec pause{0, 100'000'000};
      const int signal = sigtimedwait(&signals, &received, stopping_ ? &pause : nullptr);
      // A sender outside the container has no id in it. That is the kubelet.
      if (signal == SIGTERM && received.si_pid == 0 && !exitCode_) shared.toldToStop = true;
      if (signal > 0 && signal != SIGCHLD && signal != SIGPIPE) forward(signal);
      reap();
      if (stopping_) stopLoneHelpers();
    }
    return *exitCode_;
  }

 private:
  std::vector<ProcessInfo> members() const { return descendantsOf(getpid(), observer_); }

  // These serve the script while it saves on SIGTERM. A DataLoader raises an error when its workers die, and a
  // print does when its filter has. The script stops the first itself, and the others end with their input.
  static bool servesTheScript(const ProcessInfo& process) {
    constexpr std::array kFilters{"tee", "cat", "grep", "sed", "awk", "gawk", "mawk", "tr", "ts", "logger"};
    return process.name == "pt_data_worker" ||
           (std::ranges::find(kFilters, process.name) != kFilters.end() && readsOwnPipe(process.pid));
  }

  void forward(int signal) {
    // A shell dies of SIGTERM at once, while the script under it may want its grace period to save.
    stopping_ |= signal == SIGTERM;
    // By its id too, in case there is no /proc.
    if (!exitCode_) deliver(command_, signal);
    for (const ProcessInfo& process : members()) {
      // These two are messages, which would kill a process that does not expect them.
      const bool unexpected = (signal == SIGUSR1 || signal == SIGUSR2) && !process.catches(signal);
      if (process.pid != command_ && !servesTheScript(process) && !unexpected) deliver(process.pid, signal);
    }
  }

  static void deliver(pid_t pid, int signal) {
    kill(pid, signal);
    if (signal == SIGTERM) kill(pid, SIGCONT);
  }

  // Not at once, so that a filter can drain its input.
  void stopLoneHelpers() {
    const auto left = members();
    if (!std::ranges::all_of(left, servesTheScript) || ++looksAlone_ < kLooksAlone) return;
    for (const ProcessInfo& process : left) deliver(process.pid, SIGTERM);
  }

  void reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (pid == observer_) observer_ = 0;
      if (pid != command_ || exitCode_) continue;
      exitCode_ = WIFSIGNALED(status) ? kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
    }
  }

  pid_t command_;
  pid_t observer_;
  std::optional<int> exitCode_;
  bool stopping_ = false;
  int looksAlone_ = 0;
};

}  // namespace

int supervise(const SupervisorOptions& options) {
  sigset_t signals;
  sigset_t originalMask;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, &originalMask);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  void* memory = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail(kCannotSupervise, std::string("mmap: ") + std::strerror(errno));
  SharedState& shared = *static_cast<SharedState*>(memory);

  // Each of these says something by being closed.
  const Pipe observerReady;
  const Pipe observerGone;
  const Pipe outputEnded;
  const pid_t observer = fork();
  if (observer == 0) {
    close(outputEnded.writeEnd);
    observe(options, shared, observerReady.writeEnd, outputEnded.readEnd);
  }
  close(observerReady.writeEnd);
  close(observerGone.writeEnd);

  const std::array<Pipe, 2> output;
  for (const Pipe& pipe : output) fcntl(pipe.writeEnd, F_SETPIPE_SZ, kPipeBytes);
  const pid_t command = fork();
  if (command == 0) becomeCommand(options, output, observerReady.readEnd, originalMask);
  if (command < 0) fail(kCannotSupervise, std::string("fork: ") + std::strerror(errno));
  for (const Pipe& pipe : output) close(pipe.writeEnd);

  // On a thread, so that a slow reader of the output cannot hold a signal up.
  const Pipe commandEnded;
  std::thread relay(relayOutput, std::array{output[0].readEnd, output[1].readEnd}, commandEnded.readEnd,
                    std::ref(shared));
  const int exitCode = Family(command, observer).await(signals, shared);
  close(commandEnded.writeEnd);
  relay.join();

  shared.exitCode = exitCode;
  close(outputEnded.writeEnd);
  awaitReadable(observerGone.readEnd, kLongestFarewell + 1s);
  return exitCode;
}

}  // namespace trainingjob
