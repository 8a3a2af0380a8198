#include "supervisor/observer/log_keeper.h"

#include <algorithm>
#include <thread>

#include "supervisor/bucket/bucket.h"

namespace trainingjob {
namespace {

constexpr Duration kLogReadInterval = 500ms;
// Each write is an object in a bucket. A command that has just begun is the likeliest to be lost without a flush.
constexpr Duration kFirstWriteInterval = 1s;
constexpr Duration kLongestWriteInterval = 15s;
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
  if (since(wokeAt_) > 4 * kLogReadInterval) return;
  for (const SteadyTime start = steadyNow(); flushesDone_ < wanted && since(start) < longestWait; flushed_.clear())
    awaitReadable(flushed_.descriptor(), std::max(0ms, longestWait - since(start)));
}

void LogKeeper::add(Time time, const std::string& text) {
  lines_.push_back({.time = std::max(time, shared_.startedAt), .text = options_.secrets.mask(text)});
}

void LogKeeper::read(std::size_t stream) {
  const Ring& ring = shared_.streams.at(stream);
  const std::uint64_t end = ring.written();
  std::uint64_t& position = readTo_.at(stream);
  for (std::string block; position < end;) {
    const Ring::Batch batch = ring.batchAt(position);
    const std::size_t length = std::min<std::uint64_t>(std::min(end, batch.end) - position, Ring::kCapacity / 4);
    if (!ring.read(position, length, block)) {
      lostOutput_ = true;
      collapsers_.at(stream) = {};
      position = std::max(position + length, end - std::min<std::uint64_t>(end, Ring::kCapacity / 2));
      takenTo_.at(stream) = position;
      continue;
    }
    if (const std::size_t lineEnd = block.rfind('\n'); lineEnd != std::string::npos)
      takenTo_.at(stream) = position + lineEnd + 1;
    position += length;
    const Time time = lastOutputAt_.at(stream) = std::max(lastOutputAt_.at(stream), batch.notBefore);
    for (const std::string& line : collapsers_.at(stream).feed(block)) add(time, line);
  }
}

std::vector<logs::LogLine> LogKeeper::takeLines(bool takesOpenLines) {
  for (std::size_t stream = 0; stream < collapsers_.size(); ++stream) {
    read(stream);
    if (!takesOpenLines) continue;
    if (const std::string open = collapsers_.at(stream).takeOpenLine(); !open.empty())
      add(lastOutputAt_.at(stream), open);
    takenTo_.at(stream) = readTo_.at(stream);
  }
  std::ranges::stable_sort(lines_, {}, &logs::LogLine::time);
  if (!lines_.empty() && std::exchange(lostOutput_, false)) {
    lines_.insert(lines_.begin(), {.time = lines_.front().time,
                                   .text = "trainingjob-supervisor: some output could not be kept, since it came "
                                           "too fast, or the storage was slow"});
  }
  return std::exchange(lines_, {});
}

void LogKeeper::run() {
  const auto storage = storageAt(options_.keptLogsFolder);
  logs::LogFile file(*storage, options_.keptLogsFolder, logIdentityOf(options_.settings->identity, shared_));
  // The observer before may have died between a write and its note of that, and the storage may not answer now.
  for (std::size_t stream = 0; stream < readTo_.size(); ++stream)
    readTo_.at(stream) = std::max(shared_.keptInLog.at(stream).load(), file.bookmark().at(stream));
  takenTo_ = readTo_;
  bool isFailing = false;
  for (SteadyTime openLinesAt = steadyNow(), writeAt = steadyNow();;) {
    awaitReadable(flushWanted_.descriptor(), kLogReadInterval);
    flushWanted_.clear();
    wokeAt_ = steadyNow();
    const int wanted = flushesWanted_;
    const bool flushes = wanted != flushesDone_;
    const bool takesOpenLines = flushes || since(openLinesAt) >= kOpenLineInterval;
    if (takesOpenLines) openLinesAt = steadyNow();
    file.add(takeLines(takesOpenLines));
    const bool isDue = flushes || steadyNow() >= writeAt || (file.hasFullSegment() && !isFailing);
    if (isDue && file.hasUnwrittenLines()) {
      isFailing = !file.write(takenTo_);
      if (!isFailing) std::ranges::copy(takenTo_, shared_.keptInLog.begin());
      writeAt =
          steadyNow() + std::clamp(since(shared_.steadyStartedAt) / 2, kFirstWriteInterval, kLongestWriteInterval);
    }
    if (flushesDone_.exchange(wanted) != wanted) flushed_.ring();
  }
}

}  // namespace trainingjob
