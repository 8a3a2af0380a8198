#include "supervisor/setup.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "api/exit_report.h"
#include "base/text.h"
#include "diagnosis/exit_diagnosis.h"
#include "supervisor/keeper/command.h"
#include "supervisor/keeper/family.h"

namespace trainingjob {
namespace {

// A restart in place would end them too, and the job would then fail for want of them, perhaps days later.
void endLeftovers() {
  std::set<pid_t> ended;
  do {
    for (const ProcessInfo& process : descendantsOf(getpid(), {})) {
      if (process.state == 'Z' || !ended.insert(process.pid).second) continue;
      kill(process.pid, SIGKILL);
      writeAll(STDOUT_FILENO, "trainingjob-supervisor: ending " + printable(process.name, kMaxLabelLength) +
                                  ", which spec.setup has left running; start it in the command, or as a sidecar\n");
    }
  } while (wait(nullptr) > 0);
}

// Tells a setup that hangs, which would hold its GPUs for ever, from a quiet download or build.
class HangWatch {
 public:
  explicit HangWatch(Seconds patience) : patience_(patience) {}

  void noteOutput() { since_ = steadyNow(); }
  bool hangs() {
    if (patience_ == 0s || since(since_) < patience_) return false;
    std::int64_t ticks = 0;
    for (const ProcessInfo& process : descendantsOf(getpid(), {})) ticks += process.cpuTicks;
    since_ = steadyNow();
    // A thousandth of a core.
    return std::abs(ticks - std::exchange(ticks_, ticks)) <= patience_.count() * sysconf(_SC_CLK_TCK) / 1000;
  }

 private:
  Seconds patience_;
  SteadyTime since_ = steadyNow();
  std::int64_t ticks_ = 0;
};

// Returns the exit code, or nothing if it hung, and leaves the end of the output in `log`.
std::optional<int> runAndCopy(const std::string& script, HangWatch watch, std::string& log) {
  Pipe output;
  const pid_t shell = fork();
  if (shell < 0) cannotSupervise("fork");
  if (shell == 0) {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(output.writeEnd.get(), stream);
    executeWords({"sh", "-ec", script});
  }
  output.writeEnd.close();
  const auto copyBlock = [&] {
    std::array<char, 65536> block{};
    const ssize_t length = read(output.readEnd.get(), block.data(), block.size());
    const std::string_view bytes(block.data(), std::max<ssize_t>(length, 0));
    writeAll(STDOUT_FILENO, bytes);
    log = lastBytes(log.append(bytes), kMaxLogBytes);
    return length > 0;
  };
  int status = 0;
  bool hung = false;
  for (bool isOpen = true; !hung && waitpid(shell, &status, WNOHANG) == 0; hung = watch.hangs()) {
    if (!awaitReadable(isOpen ? output.readEnd.get() : -1, kQuickCheckInterval / 5)) continue;
    isOpen = copyBlock();
    watch.noteOutput();
  }
  endLeftovers();
  while (copyBlock()) continue;
  if (!log.empty() && !log.ends_with('\n')) writeAll(STDOUT_FILENO, "\n");
  return hung ? std::nullopt : std::optional(exitCodeOfStatus(status));
}

Diagnosis diagnoseSetup(std::optional<int> exitCode, const std::string& log, Seconds patience) {
  if (!exitCode) {
    return {Cause::Transient, "it neither printed nor worked for " + formatDuration(patience) +
                                  ", which scheduling.startTimeoutSeconds can change"};
  }
  const Diagnosis found = diagnoseExit(*exitCode, "Error", log);
  if (found.cause != Cause::Unknown || *exitCode >= keeper::exitCodeOfSignal(0)) return {found.cause, found.message};
  // Installers word a wrong name in many ways, and a second try tells it from bad luck.
  const bool namesError = contains(lowerCase(found.message), "error") || trim(log).empty();
  return {Cause::Permanent,
          (namesError ? "" : "exited with code " + std::to_string(*exitCode) + " after: ") + found.message};
}

void explainFailedSetup(const SupervisorOptions& options, std::optional<int> exitCode, const std::string& output) {
  const std::string log = options.secrets.mask(withoutEscapes(output));
  const Diagnosis diagnosis = diagnoseSetup(exitCode, log, options.settings->setupPatience);
  const ExitReport report{.diagnosis = diagnosis, .lastLines = lastLinesOf(log), .isOfSetup = true};
  writeSmallFile(options.terminationLog,
                 formatTerminationMessage("", report, options.terminationBytes.value_or(kMaxTerminationBytes)));
}

}  // namespace

int runSetup(SupervisorOptions& options) {
  if (!options.settings || options.settings->setup.empty()) return 0;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Process 1 ignores a signal that has no handler, and a setup has nothing to save.
  const auto usualHandler = std::signal(SIGTERM, [](int) { _exit(keeper::exitCodeOfSignal(SIGTERM)); });
  writeAll(STDOUT_FILENO, "trainingjob-supervisor: running spec.setup\n");
  std::string log;
  const auto exitCode = runAndCopy(options.settings->setup, HangWatch(options.settings->setupPatience), log);
  if (exitCode != 0) explainFailedSetup(options, exitCode, log);
  std::this_thread::sleep_for(2 * kKernelTick);
  options.startedAt = wallNow() - kKernelTick;
  std::signal(SIGTERM, usualHandler);
  return exitCode.value_or(keeper::exitCodeOfSignal(SIGKILL));
}

}  // namespace trainingjob
