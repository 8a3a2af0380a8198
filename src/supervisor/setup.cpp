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

// Returns the exit code, and leaves the end of the output in `log`.
int runAndCopy(const std::string& script, std::string& log) {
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
  for (int flags = WNOHANG; waitpid(shell, &status, flags) == 0;) {
    if (awaitReadable(output.readEnd.get(), kQuickCheckInterval) && !copyBlock()) flags = 0;
  }
  endLeftovers();
  while (copyBlock()) continue;
  if (!log.empty() && !log.ends_with('\n')) writeAll(STDOUT_FILENO, "\n");
  return exitCodeOfStatus(status);
}

void explainFailedSetup(const SupervisorOptions& options, int exitCode, const std::string& output) {
  const std::string log = options.secrets.mask(withoutEscapes(output));
  Diagnosis diagnosis = diagnoseExit(exitCode, "Error", log);
  diagnosis.lostPeer = diagnosis.timedOut = false;
  // Installers word a wrong name in many ways, and a second try tells it from bad luck.
  if (diagnosis.cause == Cause::Unknown && exitCode < keeper::exitCodeOfSignal(0)) diagnosis.cause = Cause::Permanent;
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
  const int exitCode = runAndCopy(options.settings->setup, log);
  if (exitCode != 0) explainFailedSetup(options, exitCode, log);
  std::this_thread::sleep_for(2 * kKernelTick);
  options.startedAt = wallNow() - kKernelTick;
  std::signal(SIGTERM, usualHandler);
  return exitCode;
}

}  // namespace trainingjob
