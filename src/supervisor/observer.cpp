#include "supervisor/observer.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "api/last_words.h"
#include "diagnosis/exit_diagnosis.h"
#include "supervisor/output_reader.h"
#include "supervisor/relay.h"
#include "supervisor/report_sender.h"

namespace trainingjob {
namespace {

constexpr Duration kReadInterval = 100ms;
// How long the relay may hold output before it is in a ring.
constexpr Duration kRelayDelay = kRelayNap + 25ms;
constexpr Duration kScanInterval = 1s;
constexpr Duration kLongestLastScan = 1s;
constexpr Duration kLongestLastProgress = 500ms;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// On a thread of its own, because a network file system can hang.
void watchCheckpoints(const std::string& directory, int ready, const std::future<void>& ended, ReportSender& sender) {
  CheckpointWatcher watcher(directory);
  close(ready);
  for (bool last = false; !last;) {
    last = ended.wait_for(kScanInterval) == std::future_status::ready;
    const std::uint64_t changes = watcher.changes();
    if (auto checkpoint = watcher.scan(wallNow(), sender.lastStep(), last))
      sender.noteCheckpoint(std::move(*checkpoint));
    if (watcher.changes() != changes) sender.noteMove();
  }
}

void followOutput(OutputReader& output, int outputEnded, ReportSender& sender) {
  Time readAt = wallNow();
  for (bool ended = false; !ended;) {
    ended = awaitReadable(outputEnded, kReadInterval);
    const Time notBefore = std::exchange(readAt, wallNow()) - kRelayDelay;
    if (output.catchUp()) sender.noteOutput(output.progress(), notBefore);
  }
}

void writeLastWords(const std::string& path, const SharedState& shared, const std::string& log, double cpuCores) {
  LastWords words{.toldToStop = shared.toldToStop, .sharedMemory = measureSharedMemory(), .cpuCores = cpuCores};
  if (shared.exitCode != 0) words.diagnosis = diagnoseExit(shared.exitCode, "Error", log);
  const std::string message = formatTerminationMessage(readSmallFile(path), words);
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK, 0644);
  if (file >= 0) writeAll(file, message);
}

}  // namespace

void observe(const SupervisorOptions& options, const SharedState& shared, int ready, int outputEnded) {
  setsid();
  // OpenSSL writes to sockets without MSG_NOSIGNAL.
  std::signal(SIGPIPE, SIG_IGN);
  // Nothing of ours may end up in the command's output, not even a crash.
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, standard);

  const ReportClient client(variable("TRAINING_REPORT_URL"), variable("TRAINING_REPORT_TOKEN_FILE"),
                            variable("TRAINING_REPORT_CA_FILE"));
  ReportSender sender(client);
  if (client.usable()) std::thread(&ReportSender::run, &sender).detach();
  std::promise<void> ended;
  const auto watching = std::async(std::launch::async, [&, end = ended.get_future()] {
    options.watchedDirectory.empty() ? void(close(ready))
                                     : watchCheckpoints(options.watchedDirectory, ready, end, sender);
  });

  OutputReader output(shared, options.pattern.empty() ? Pattern() : Pattern(options.pattern));
  followOutput(output, outputEnded, sender);
  ended.set_value();
  if (!options.terminationLog.empty()) writeLastWords(options.terminationLog, shared, output.tail(), sender.cpuCores());
  watching.wait_for(kLongestLastScan);
  if (client.usable()) sender.flush(kLongestFarewell - kLongestLastScan, kLongestLastProgress);
  _exit(0);
}

}  // namespace trainingjob
