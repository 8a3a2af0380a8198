// The output that supervisors keep on the checkpoint claim or in the store. Each replica has a folder, with a log for
// each time that it ran. A log is a row of segments, in files named START-UID-ATTEMPT.log.SEGMENT.VERSION. No file is
// ever changed: the last segment grows by being written again as a later version.
//
// A line there is its time in milliseconds, a space, and its text. A file's last line is "end" and a bookmark.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "api/replica.h"
#include "base/times.h"
#include "checkpoints/storage.h"

namespace trainingjob::logs {

// Of each replica, over all the jobs that have had the name.
inline constexpr std::size_t kMaxLogsOfAReplica = 20;

struct LogLine {
  Time time;
  Replica replica;
  int attempt = 0;
  std::string text;
  bool operator==(const LogLine&) const = default;
};

// How a line is passed to the plugin, without its line break.
std::string formatLine(const LogLine& line);
std::optional<LogLine> parseLine(std::string_view text);

// How far a log has got in standard output and in standard error.
using Bookmark = std::array<std::uint64_t, 2>;

// One replica's log of one attempt. When it is full, its oldest segments are dropped. A call that reaches the storage
// can hang.
class LogFile {
 public:
  struct Identity {
    std::string jobUid;
    Replica replica;
    int attempt = 0;
    Time start;
    int replicasInJob = 1;  // among which the room is shared
  };

  // Removes the replica's oldest logs, and goes on from what an earlier writer has stored of this one.
  LogFile(checkpoints::Storage& storage, const std::string& jobFolder, const Identity& identity);

  // That of the last write, by whichever writer.
  const Bookmark& bookmark() const { return bookmark_; }

  // Holds the lines in memory. Beyond half of the log's room, the oldest that are not yet written are dropped.
  void add(const std::vector<LogLine>& lines);
  bool hasUnwrittenLines() const { return open_.size() > writtenBytes_; }
  bool hasFullSegment() const { return open_.size() >= fullBytes_; }
  // Returns whether all lines are stored now. If not, the next call tries again. Nothing is written to a disk that is
  // nearly full, which checkpoints need more.
  bool write(const Bookmark& bookmark);

 private:
  struct Segment {
    std::string path;
    std::uint64_t bytes = 0;
  };

  bool takeStock();
  void closeSegment();

  checkpoints::Storage& storage_;
  std::string folder_;
  std::string name_;
  std::size_t roomBytes_;
  std::size_t fullBytes_;
  bool hasTakenStock_ = false;
  Bookmark bookmark_{};
  std::deque<Segment> closed_;
  int segment_ = 0;
  int version_ = 0;
  bool hasDropped_ = false;       // lines that were never written
  std::string open_;              // the lines of the last segment
  std::size_t writtenBytes_ = 0;  // of those
  Segment written_;               // the version that holds them
};

struct LogQuery {
  std::string jobUid;              // empty for the last job of the name
  std::optional<Replica> replica;  // empty for all
  std::optional<int> attempt;      // empty for the last that has a log
  std::optional<int> tail;         // of each replica
};

// Passes the lines on, replica by replica. Throws std::runtime_error if a folder cannot be listed.
void readKeptLogs(checkpoints::Storage& storage, const std::string& jobFolder, const LogQuery& query,
                  const std::function<void(const LogLine&)>& onLine);

}  // namespace trainingjob::logs
