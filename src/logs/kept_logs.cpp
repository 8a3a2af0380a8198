#include "logs/kept_logs.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <stdexcept>

namespace trainingjob::logs {
namespace {

using checkpoints::Storage;

constexpr std::size_t kRoomForAJob = std::size_t{1} << 30;
constexpr std::size_t kLargestLog = std::size_t{8} << 20;
constexpr std::size_t kSmallestLog = std::size_t{64} << 10;
// It bounds what is written again and again.
constexpr std::size_t kFullSegment = std::size_t{128} << 10;
// For the first and the last line of a file.
constexpr std::size_t kFrameBytes = 256;
constexpr const char* kDropNotice = "trainingjob-supervisor: earlier output was dropped, to bound the log's size";
constexpr const char* kUnreadNotice =
    "trainingjob-supervisor: a part of this log cannot be read; it was cut short, or the storage's listing is out of "
    "date";

struct LogId {
  std::int64_t start = 0;
  std::string jobUid;
  int attempt = 0;
  auto operator<=>(const LogId&) const = default;

  std::string name() const { return std::to_string(start) + "-" + jobUid + "-" + std::to_string(attempt) + ".log"; }
};

// Paths by their version, and those by their segment. Version 0 is a file of the release before, which has no last
// line.
using Versions = std::map<int, std::string>;
using Segments = std::map<int, Versions>;
using Logs = std::map<LogId, Segments>;

std::optional<Logs> logsIn(Storage& storage, const std::string& folder) {
  static const RE2 name(R"((\d+)-(.+)-(\d+)\.log(.*))");
  static const RE2 numbers(R"(\.(\d{1,9})\.(\d{1,9}))");
  const auto entries = storage.list(folder);
  if (!entries) return std::nullopt;
  Logs logs;
  for (const checkpoints::Entry& entry : *entries) {
    LogId id;
    std::string rest;
    if (!RE2::FullMatch(entry.name, name, &id.start, &id.jobUid, &id.attempt, &rest)) continue;
    // That release kept a log in two halves, NAME.log.older and NAME.log.
    int segment = rest.empty() ? 1 : 0, version = 0;
    if (rest.empty() || rest == ".older" || RE2::FullMatch(rest, numbers, &segment, &version))
      logs[id][segment][version] = folder + "/" + entry.name;
  }
  return logs;
}

std::string storedLine(Time time, std::string_view text) {
  return std::to_string(time.time_since_epoch().count()).append(" ").append(text).append("\n");
}

std::string_view takeWord(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(text.size(), word.size() + 1));
  return word;
}

struct StoredSegment {
  std::string path;
  std::string text;
  Bookmark bookmark{};
};

// The last version that was written to its end.
std::optional<StoredSegment> readSegment(Storage& storage, const Versions& versions) {
  static const RE2 lastLine(R"(\nend (\d+) (\d+)\n$)", RE2::Latin1);
  for (const auto& [version, path] : std::views::reverse(versions)) {
    StoredSegment stored{path, storage.open(path)->read(0, kLargestLog)};
    if (version == 0 || RE2::PartialMatch(stored.text, lastLine, &stored.bookmark.at(0), &stored.bookmark.at(1)))
      return stored;
  }
  return std::nullopt;
}

using StoredLog = std::map<int, std::optional<StoredSegment>>;

StoredLog readSegments(Storage& storage, const std::string& folder, const LogId& id, Segments segments) {
  constexpr int kMostListings = 4;
  StoredLog log;
  for (int listings = 1;; ++listings) {
    std::vector<int> unread;
    for (const auto& [number, versions] : segments) {
      if (!log[number]) unread.push_back(number);
    }
    storage.forEach(unread.size(), [&](std::size_t index) {
      log.at(unread[index]) = readSegment(storage, segments.at(unread[index]));
    });
    if (listings == kMostListings || std::ranges::all_of(unread, [&](int number) { return log[number].has_value(); }))
      return log;
    // The writer may have removed a version since it was listed.
    auto logs = logsIn(storage, folder);
    if (!logs) return log;
    segments = std::move((*logs)[id]);
    std::erase_if(log, [&](const auto& entry) { return !entry.second && !segments.contains(entry.first); });
  }
}

void takeLines(const StoredLog& log, LogLine line, const LogQuery& query, std::deque<LogLine>& lines) {
  const auto take = [&](std::string_view text) {
    line.text = text;
    lines.push_back(line);
    if (query.tail && std::ssize(lines) > *query.tail) lines.pop_front();
  };
  for (const auto& [number, stored] : log) {
    if (!stored) {
      take(kUnreadNotice);
      continue;
    }
    for (std::string_view rest = stored->text; !rest.empty();) {
      std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), text.size() + 1));
      const auto time = parseNumber<std::int64_t>(takeWord(text));
      // Each segment but the first begins with the notice, which is true only once the one before it is gone.
      if (!time || (text == kDropNotice && log.contains(number - 1))) continue;
      line.time = Time(Duration(*time));
      take(text);
    }
  }
}

bool isNearlyFull(Storage& storage, const std::string& folder) {
  const auto free = storage.freeBytes(folder);
  std::error_code unknown;
  // Only a mounted file system tells what is free.
  return free && *free < kRoomForAJob && *free < std::filesystem::space(folder, unknown).capacity / 20;
}

}  // namespace

std::string formatLine(const LogLine& line) {
  return std::to_string(line.time.time_since_epoch().count()) + " " + line.replica.name() + " " +
         std::to_string(line.attempt) + " " + line.text;
}

std::optional<LogLine> parseLine(std::string_view text) {
  const auto time = parseNumber<std::int64_t>(takeWord(text));
  const auto replica = parseReplica(takeWord(text));
  const auto attempt = parseNumber<int>(takeWord(text));
  if (!time || !replica || !attempt) return std::nullopt;
  return LogLine{Time(Duration(*time)), *replica, *attempt, std::string(text)};
}

LogFile::LogFile(Storage& storage, const std::string& jobFolder, const Identity& identity)
    : storage_(storage),
      folder_(jobFolder + "/" + identity.replica.name()),
      name_(LogId{identity.start.time_since_epoch().count(), identity.jobUid, identity.attempt}.name()),
      roomBytes_(std::clamp(kRoomForAJob / kMaxLogsOfAReplica / identity.replicasInJob, kSmallestLog, kLargestLog)),
      fullBytes_(std::min(kFullSegment, roomBytes_ / 4)) {
  takeStock();
}

bool LogFile::takeStock() {
  auto logs = logsIn(storage_, folder_);
  if (!logs) return false;
  const auto own = std::ranges::find_if(*logs, [&](const auto& log) { return log.first.name() == name_; });
  if (own != logs->end()) {
    for (const auto& [number, stored] : readSegments(storage_, folder_, own->first, own->second)) {
      segment_ = number + 1;
      if (!stored) continue;
      closed_.push_back({stored->path, stored->text.size()});
      bookmark_ = stored->bookmark;
    }
    logs->erase(own);
  }
  std::vector<std::string> outdated;
  for (; logs->size() >= kMaxLogsOfAReplica; logs->erase(logs->begin())) {
    for (const auto& [number, versions] : logs->begin()->second) {
      for (const auto& [version, path] : versions) outdated.push_back(path);
    }
  }
  storage_.forEach(outdated.size(), [&](std::size_t index) { storage_.remove(outdated[index]); });
  return hasTakenStock_ = true;
}

void LogFile::add(const std::vector<LogLine>& lines) {
  for (const LogLine& line : lines) open_ += storedLine(line.time, line.text);
  const std::size_t most = roomBytes_ / 2 - kFrameBytes;
  if (open_.size() > most && writtenBytes_ > 0) closeSegment();
  if (open_.size() <= most) return;
  open_.erase(0, open_.find('\n', open_.size() - most - 1) + 1);
  hasDropped_ = true;
}

// Ends the segment as it was last written.
void LogFile::closeSegment() {
  closed_.push_back(std::exchange(written_, {}));
  open_.erase(0, std::exchange(writtenBytes_, 0));
  ++segment_;
}

bool LogFile::write(const Bookmark& bookmark) {
  if (!hasUnwrittenLines()) return true;
  if ((!hasTakenStock_ && !takeStock()) || isNearlyFull(storage_, checkpoints::parentOf(folder_))) return false;
  // A missing number shows the reader the gap.
  if (std::exchange(hasDropped_, false)) ++segment_;
  const std::string notice = segment_ > 0 ? open_.substr(0, open_.find(' ') + 1) + kDropNotice + "\n" : "";
  const std::string text =
      notice + open_ + "end " + std::to_string(bookmark.at(0)) + " " + std::to_string(bookmark.at(1)) + "\n";
  const std::string path = folder_ + "/" + name_ + "." + std::to_string(segment_) + "." + std::to_string(++version_);
  if (!storage_.write(path, text)) {
    storage_.remove(path);
    return false;
  }
  bookmark_ = bookmark;
  writtenBytes_ = open_.size();
  if (const Segment before = std::exchange(written_, {path, text.size()}); !before.path.empty())
    storage_.remove(before.path);
  std::uint64_t bytes = written_.bytes;
  for (const Segment& segment : closed_) bytes += segment.bytes;
  for (; bytes > roomBytes_ && !closed_.empty(); closed_.pop_front()) {
    storage_.remove(closed_.front().path);
    bytes -= closed_.front().bytes;
  }
  if (hasFullSegment()) closeSegment();
  return true;
}

void readKeptLogs(Storage& storage, const std::string& jobFolder, const LogQuery& query,
                  const std::function<void(const LogLine&)>& onLine) {
  const auto entries = storage.list(jobFolder);
  if (!entries) throw std::runtime_error(jobFolder + " cannot be listed");
  std::vector<Replica> replicas;
  for (const checkpoints::Entry& entry : *entries) {
    const auto replica = parseReplica(entry.name);
    if (replica && query.replica.value_or(*replica) == *replica) replicas.push_back(*replica);
  }
  std::ranges::sort(replicas);
  const auto folderOf = [&](std::size_t index) { return jobFolder + "/" + replicas[index].name(); };
  std::vector<std::optional<Logs>> found(replicas.size());
  storage.forEach(replicas.size(), [&](std::size_t index) { found[index] = logsIn(storage, folderOf(index)); });
  LogId newest;
  for (std::size_t index = 0; index < replicas.size(); ++index) {
    if (!found[index]) throw std::runtime_error(folderOf(index) + " cannot be listed");
    for (const auto& [id, segments] : *found[index]) {
      if (query.jobUid.empty() || id.jobUid == query.jobUid) newest = std::max(newest, id);
    }
  }
  for (std::size_t index = 0; index < replicas.size(); ++index) {
    std::deque<LogLine> lines;
    for (const auto& [id, segments] : *found[index]) {
      if (id.jobUid != newest.jobUid || id.attempt != query.attempt.value_or(newest.attempt)) continue;
      takeLines(readSegments(storage, folderOf(index), id, segments),
                {Time(Duration(id.start)), replicas[index], id.attempt}, query, lines);
    }
    std::ranges::for_each(lines, onLine);
  }
}

}  // namespace trainingjob::logs
