#include "cli/logs/pod_log.h"

#include <fmt/core.h>

#include <thread>

#include "api/exit_report.h"
#include "api/timing.h"
#include "base/text.h"
#include "cli/screen.h"

namespace trainingjob::cli {
namespace {

// Short while pods come and go, since the log of a deleted pod goes with it.
constexpr Duration kPollTime = 250ms;
constexpr int kQuickPolls = 60;
// A pod on a lost node never answers, and must not hold up the next one.
constexpr int kMaxFailedReadings = 5;

bool hasLog(const Pod& pod) { return pod.running || pod.exit || pod.isInSetup(); }

const Pod* newestWithLog(const Pods& pods) {
  const Pod* newest = nullptr;
  for (const auto& [id, pod] : pods) newest = hasLog(pod) ? &pod : newest;
  return newest;
}

// A supervisor can run later attempts than the one that made its pod.
bool mayOutlastItsAttempt(const Pod& pod) { return pod.supervised || pod.byEntrypoint || pod.hasOtherProtocol; }

// A kubelet drops the start of a long log, and the marks with it.
int attemptAtStartOf(const std::vector<LogCursor::Line>& lines, const Pod& pod, const Status& status) {
  if (!mayOutlastItsAttempt(pod)) return pod.id.attempt;
  for (const auto& line : lines) {
    const auto marked = attemptMarkedBy(line.text);
    if (!marked) continue;
    // An attempt can be stopped before it has started in this pod, so the one before the mark need not be the last.
    const auto writer = std::ranges::find_if(status.history, [&](const AttemptRecord& each) {
      return each.attempt >= pod.id.attempt && each.endTime + kClockSkew >= lines.front().time;
    });
    return std::min(*marked - 1, writer != status.history.end() ? writer->attempt : *marked);
  }
  const bool runsNow = status.records.attempt.run.runningTime && isInUse(status, pod.id);
  return runsNow ? status.attempt : pod.id.attempt;
}

}  // namespace

std::string whyNoLog(const Job& job, Replica replica) {
  return fmt::format("no pod of {} has a log; the job is {}", replica.name(), drawLine(job));
}

std::optional<LogLines> PodLog::readSoFar(JobClient& client, const std::vector<Pod>& listed, bool follows) {
  const Status& status = client.job().status;
  const Pods pods = client.podsOf(replica_, listed);
  std::optional<LogLines> all;
  for (const auto& [id, pod] : pods) {
    const bool mayHaveIt = mayOutlastItsAttempt(pod) ? id.attempt <= wantedAttempt_ : id.attempt == wantedAttempt_;
    if (!hasLog(pod) || !(wantedAttempt_ ? mayHaveIt : &pod == newestWithLog(pods))) continue;
    if (follows || (!wantedAttempt_ && id.attempt < currentPodOf(status, replica_).attempt)) announce(pod);
    begin(pod);
    std::vector<LogCursor::Line> lines;
    const kube::Response response = client.readLog(pod, false, cursor_.rewind(), [&](std::string_view data) {
      std::ranges::move(cursor_.read(data), std::back_inserter(lines));
      return true;
    });
    if (!response.ok()) {
      begin(pod);
      throw std::runtime_error(response.message());
    }
    if (!follows) std::ranges::move(cursor_.finish(), std::back_inserter(lines));
    attempt_ = attemptAtStartOf(lines, pod, status);
    if (!all) all.emplace();
    std::ranges::move(label(std::move(lines)), std::back_inserter(*all));
  }
  return all;
}

void PodLog::follow(JobClient& client) {
  while (true) {
    try {
      client.refresh();
      if (!advance(client) || isPastWantedAttempt()) return;
      const bool idle = ++pollsOfPod_ > kQuickPolls || failedReadings_ > 0;
      std::this_thread::sleep_for(idle ? kCheckInterval : kPollTime);
    } catch (const Unavailable& error) {
      note("trying again: " + printable(error.what(), 300));
      std::this_thread::sleep_for(kCheckInterval);
    } catch (const JobDeleted& error) {
      print(cursor_.finish());
      return note(error.what());
    }
  }
}

// Reads all that there is for now. Returns whether more can come.
bool PodLog::advance(JobClient& client) {
  const Pods pods = client.podsOf(replica_);
  const bool finished = client.job().status.finished();
  const Pod* first = current_ ? nullptr : newestWithLog(pods);
  const bool logMayYetShow = finished && !pods.empty() && !hasLog(pods.rbegin()->second) &&
                             !pods.rbegin()->second.node.empty() &&
                             timeNow() < client.job().status.completionTime.value_or(Time()) + kLongestWaitForPodsLog;
  if (logMayYetShow) return true;
  if (!current_ && first == nullptr) {
    if (finished) throw std::runtime_error(whyNoLog(client.job(), replica_));
    note("waiting for " + replica_.name() + " to start");
    return true;
  }
  if (current_ && !pods.contains(*current_)) end();
  auto entry = pods.lower_bound(current_ ? *current_ : first->id);
  if (entry == pods.end()) entry = pods.find(currentPodOf(client.job().status, replica_));
  for (; entry != pods.end(); ++entry) {
    const auto& [id, pod] = *entry;
    if (id != current_ && hasLog(pod)) {
      announce(pod);
      begin(pod);
    }
    if (!ended_ && !drain(client, pod, finished || std::next(entry) != pods.end())) return true;
  }
  if (finished && !unread_.empty()) throw std::runtime_error(unread_);
  return !finished;
}

// Returns whether the pod has no more to give. A stream's end does not say so, since it may have been cut.
bool PodLog::drain(JobClient& client, const Pod& pod, bool leftBehind) {
  const bool stopped = pod.exit || pod.terminal;
  const kube::Response response = client.readLog(pod, !stopped, cursor_.rewind(), [this](std::string_view data) {
    print(cursor_.read(data));
    return !isPastWantedAttempt();
  });
  if (response.status == kube::kForbidden) throw std::runtime_error(response.message());
  failedReadings_ = response.ok() ? 0 : failedReadings_ + 1;
  // A log that is merely quiet also ends with no status.
  if (!response.ok() && response.status != 0) note(pod.name + ": " + response.message());
  if ((stopped || leftBehind) && failedReadings_ >= kMaxFailedReadings) {
    unread_ = fmt::format("the log of {} could not be read: {}", pod.name, response.message());
    note(unread_);
  }
  if ((stopped && response.ok()) || !unread_.empty()) end();
  return ended_;
}

LogLines PodLog::label(std::vector<LogCursor::Line> lines) {
  LogLines labelled;
  for (LogCursor::Line& line : lines) {
    const auto marked = attemptMarkedBy(line.text);
    if (marked) attempt_ = *marked;
    if (!wantedAttempt_ || (attempt_ == wantedAttempt_ && !marked))
      labelled.push_back({line.time, replica_, attempt_, std::move(line.text)});
  }
  return labelled;
}

void PodLog::print(std::vector<LogCursor::Line> lines) { output_->print(label(std::move(lines))); }

void PodLog::begin(const Pod& pod) {
  current_ = pod.id;
  attempt_ = pod.id.attempt;
  cursor_ = {};
  pollsOfPod_ = 0;
  unread_.clear();
  ended_ = false;
}

void PodLog::end() {
  print(cursor_.finish());
  ended_ = true;
  failedReadings_ = 0;
}

void PodLog::announce(const Pod& pod) {
  // The log of a supervisor marks each later attempt itself.
  note(fmt::format("{}, {}attempt {}: pod {}", replica_.name(), mayOutlastItsAttempt(pod) ? "from " : "",
                   pod.id.attempt, pod.name));
}

void PodLog::note(const std::string& text) {
  if (std::exchange(lastNote_, text) != text) output_->note(text);
}

}  // namespace trainingjob::cli
