#include "supervisor/observer/log_keeper.h"

#include <algorithm>
#include <thread>

namespace trainingjob {
namespace {

constexpr Duration kLogWriteInterval = 500ms;
// A bar can take hours to end its line.
constexpr Duration kOpenLineInterval = 1min;

logs::LogFile::Identity logIdentityOf(const PodIdentity& identity, const SharedState& shared) {
  int replicas = 0;
  for (const auto& [role, count] : identity.replicas) replicas += count;
  return {identity.jobUid, identity.replica, shared.attempt, shared.startedAt, std::max(replicas, 1)};
}

}  // namespace

void LogKeeper::start() {
  started_ = !options_.keptLogsFolder.empty() && options_.settings && shared_.hasCommand;
  if (started_) std::thread(&LogKeeper::run, this).detach();
}

void LogKeeper::flush(Duration longestWait) {
  if (!started_) return;
  const int wanted = ++flushesWanted_;
  flushWanted_.ring();
  if (since(wokeAt_) > 4 * kLogWriteInterval) return;
  for (const SteadyTime start = steadyNow(); flushesDone_ < wanted && since(start) < longestWait; flushed_.clear())
    awaitReadable(flushed_.descriptor(), std::max(0ms, longestWait - since(start)));
}

void LogKeeper::add(Time time, const std::string& text) {
  lines_.push_back({.time = std::max(time, shared_.startedAt), .text = options_.secrets.mask(text)});
}

void LogKeeper::read(std::size_t stream) {
  const Ring& ring = shared_.streams.at(stream);
  const std::uint64_t end = ring.written();
  std::uint64_t position = shared_.keptInLog.at(stream);
  for (std::string block; position < end;) {
    const Ring::Batch batch = ring.batchAt(position);
    const std::size_t length = std::min<std::uint64_t>(std::min(end, batch.end) - position, Ring::kCapacity / 4);
    if (!ring.read(position, length, block)) {
      lostOutput_ = true;
      collapsers_.at(stream) = {};
      position = std::max(position + length, end - std::min<std::uint64_t>(end, Ring::kCapacity / 2));
      continue;
    }
    position += length;
    const Time time = lastOutputAt_.at(stream) = std::max(lastOutputAt_.at(stream), batch.notBefore);
    for (const std::string& line : collapsers_.at(stream).feed(block)) add(time, line);
  }
  shared_.keptInLog.at(stream) = position;
}

void LogKeeper::run() {
  const logs::LogFile file(options_.keptLogsFolder, logIdentityOf(options_.settings->identity, shared_));
  for (SteadyTime openLinesAt = steadyNow();;) {
    awaitReadable(flushWanted_.descriptor(), kLogWriteInterval);
    flushWanted_.clear();
    wokeAt_ = steadyNow();
    const int wanted = flushesWanted_;
    const bool takesOpenLines = wanted != flushesDone_ || since(openLinesAt) >= kOpenLineInterval;
    if (takesOpenLines) openLinesAt = steadyNow();
    for (std::size_t stream = 0; stream < collapsers_.size(); ++stream) {
      read(stream);
      const std::string open = takesOpenLines ? collapsers_.at(stream).takeOpenLine() : "";
      if (!open.empty()) add(lastOutputAt_.at(stream), open);
    }
    if (!lines_.empty()) {
      std::ranges::stable_sort(lines_, {}, &logs::LogLine::time);
      if (lostOutput_) {
        lines_.insert(lines_.begin(), {.time = lines_.front().time,
                                       .text = "trainingjob-supervisor: some output could not be kept, since it came "
                                               "too fast, or the disk was slow or nearly full"});
      }
      lostOutput_ = !file.append(std::exchange(lines_, {}));
    }
    if (flushesDone_.exchange(wanted) != wanted) flushed_.ring();
  }
}

}  // namespace trainingjob
