#include "supervisor/checkpoints/file_clock.h"

#include <algorithm>

namespace trainingjob::checkpoints {
namespace {

// Stamps are rounded down to the kernel's tick, and on some file systems to the second.
Time roundedUp(FileTime stamp) {
  const bool isWholeSecond = stamp == std::chrono::floor<Seconds>(stamp);
  return std::chrono::floor<Duration>(stamp) + (isWholeSecond ? 1000ms : 10ms);
}

}  // namespace

void FileClock::observe(FileTime stamp, Time after, Time before) {
  const Time time = roundedUp(stamp);
  if (time < after) seenToLag_ = true;
  const Duration lag = before - std::chrono::floor<Duration>(stamp);
  const bool hasDrifted = greatestLag_ && time + *greatestLag_ < after;
  if (!greatestLag_ || hasDrifted || lag < *greatestLag_) greatestLag_ = lag;
}

Time FileClock::changedBy(FileTime stamp, Time previousScan, Time seenAt) const {
  const Time time = roundedUp(stamp);
  if (!seenToLag_ && time >= previousScan && time <= seenAt) return time;
  if (greatestLag_ && time + *greatestLag_ >= previousScan) return std::min(time + *greatestLag_, seenAt);
  return seenAt;
}

}  // namespace trainingjob::checkpoints
