#include "supervisor/keeper/observer_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "api/timing.h"
#include "base/json.h"

namespace trainingjob {
namespace {

constexpr int kDeathsThatBlameTheOutput = 5;

}  // namespace

ObserverProcess::ObserverProcess(const SupervisorOptions& options, SharedState& shared, std::set<pid_t>& observers,
                                 std::optional<Directive> startedBy, std::string chiefHost, std::string resumeFrom)
    : options_(options),
      shared_(shared),
      observers_(observers),
      startedBy_(std::move(startedBy)),
      chiefHost_(std::move(chiefHost)),
      resumeFrom_(std::move(resumeFrom)) {
  spawn();
  ready_.writeEnd.close();
}

void ObserverProcess::spawn() {
  Pipe directives;
  spawnedAt_ = steadyNow();
  const pid_t pid = fork();
  if (pid == 0) {
    observe({.options = options_,
             .shared = shared_,
             .news = news_,
             .cutOffNotice = cutOffNotice_,
             .ready = ready_.writeEnd.get(),
             .directives = directives.writeEnd.get(),
             .startedBy = startedBy_,
             .chiefHost = chiefHost_,
             .resumeFrom = resumeFrom_,
             .takesOver = spawned_ > 0,
             .skipsEarlierOutput = deathsInARow_ >= kDeathsThatBlameTheOutput});
  }
  ++spawned_;
  if (pid < 0) {
    planReplacement();
    return;
  }
  pid_ = pid;
  observers_.insert(pid);
  directives_ = std::move(directives.readEnd);
  unfinishedLine_.clear();
  missedPulses_ = 0;
  tendAt_ = spawnedAt_ + kCheckInterval;
}

// It does not wait, since a process that hangs in the kernel may never end.
void ObserverProcess::dismiss() {
  if (pid_ != 0) kill(std::exchange(pid_, 0), SIGKILL);
}

void ObserverProcess::planReplacement() {
  // An observer that has lived this long has ended a row of deaths.
  if (since(spawnedAt_) > kLongestOutage) deathsInARow_ = 0;
  tendAt_ = steadyNow() + exponentialDelay(10ms, deathsInARow_++, kHeartbeatInterval);
}

void ObserverProcess::noteReaped(pid_t pid, int waitStatus) {
  if (pid != pid_) return;
  pid_ = 0;
  finished_ = shared_.leaving && WIFEXITED(waitStatus) && WEXITSTATUS(waitStatus) == 0;
  planReplacement();
}

Duration ObserverProcess::tend() {
  if (steadyNow() >= tendAt_ && !finished_) {
    tendAt_ = steadyNow() + kCheckInterval;
    // Checks are counted, not seconds, so that an observer is not blamed when the whole container was frozen.
    if (pid_ == 0) {
      spawn();
    } else if (shared_.pulse.exchange(false)) {
      missedPulses_ = 0;
    } else if (++missedPulses_ >= keeper::kLongestWithoutPulse / kCheckInterval) {
      dismiss();
      planReplacement();
    }
  }
  return std::max<Duration>(std::chrono::ceil<Duration>(tendAt_ - steadyNow()), 0ms);
}

std::vector<Directive> ObserverProcess::takeDirectives() {
  std::array<char, 4096> block{};
  while (awaitReadable(directives_.get(), 0ms)) {
    const ssize_t length = read(directives_.get(), block.data(), block.size());
    if (length > 0) {
      unfinishedLine_.append(block.data(), length);
    } else {
      directives_.close();
    }
  }
  std::vector<Directive> taken;
  for (std::size_t end = 0; (end = unfinishedLine_.find('\n')) != std::string::npos;
       unfinishedLine_.erase(0, end + 1)) {
    if (auto directive = directiveFromJson(parseJson(std::string_view(unfinishedLine_).substr(0, end))))
      taken.push_back(std::move(*directive));
  }
  return taken;
}

}  // namespace trainingjob
