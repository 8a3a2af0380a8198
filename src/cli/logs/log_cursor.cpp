#include "cli/logs/log_cursor.h"

#include <utility>

#include "api/timing.h"

namespace trainingjob::cli {

std::optional<Time> LogCursor::rewind() {
  partial_.clear();
  expectedAgain_.clear();
  for (const auto& [second, stamps] : recent_) expectedAgain_.insert(stamps.begin(), stamps.end());
  if (recent_.empty()) return std::nullopt;
  return recent_.rbegin()->first - kClockSkew;
}

std::vector<LogCursor::Line> LogCursor::read(std::string_view data) {
  std::vector<Line> lines;
  for (std::size_t end = 0; (end = data.find('\n')) != std::string_view::npos; data.remove_prefix(end + 1))
    take(std::exchange(partial_, {}).append(data.substr(0, end)), lines);
  partial_ += data;
  return lines;
}

std::vector<LogCursor::Line> LogCursor::finish() { return read("\n"); }

void LogCursor::take(std::string_view line, std::vector<Line>& lines) {
  const std::size_t space = line.find(' ');
  const std::string stamp(line.substr(0, space));
  const auto time = parseTime(stamp);
  // The kubelet's own remarks have no time, and nor has the tail of a long line from before the overlap.
  if (!time || space == std::string_view::npos) return;
  if (const auto repeat = expectedAgain_.find(stamp); repeat != expectedAgain_.end()) {
    expectedAgain_.erase(repeat);
    return;
  }
  recent_[wholeSeconds(*time)].insert(stamp);
  recent_.erase(recent_.begin(), recent_.lower_bound(recent_.rbegin()->first - kClockSkew));
  lines.push_back({*time, std::string(line.substr(space + 1))});
}

}  // namespace trainingjob::cli
