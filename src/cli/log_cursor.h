#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/times.h"

namespace trainingjob::cli {

// The place reached in one container's timestamped log, so that readings which overlap yield each line once.
// A server resumes only at a whole second, and the times of a container's two streams can be out of order.
class LogCursor {
 public:
  // Begins a reading. Returns the time to ask for, or nothing for the whole log.
  std::optional<Time> rewind();
  // Returns the new whole lines, without their timestamps.
  std::string read(std::string_view data);
  // Returns a last line that had no end.
  std::string finish();

 private:
  using Stamps = std::multiset<std::string>;

  std::string take(std::string_view line);

  std::map<Time, Stamps> recent_;  // of the lines yielded, by second
  Stamps expectedAgain_;
  std::string partial_;
};

}  // namespace trainingjob::cli
