#include "supervisor/keeper/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "api/timing.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;
constexpr Duration kLingerTime = 100ms;
// A pipe holds at most this many blocks, so nothing that was written before the end is lost.
constexpr int kRoundsAfterEnd = 8;
constexpr std::size_t kTrickleBytesPerWindow = std::size_t{48} * 1024;

// Linux hands out small pipes to a user who has many. A flood through one would look like a trickle, and be slowed.
bool holdsATrickle(const Descriptor& pipe) {
  return pipe.get() < 0 || std::cmp_greater(fcntl(pipe.get(), F_GETPIPE_SZ), kTrickleBytesPerWindow);
}

class RateMeter {
 public:
  bool isTrickleWith(std::size_t bytes) {
    if (since(windowStart_) > kQuickCheckInterval) {
      windowStart_ = steadyNow();
      lastWindow_ = std::exchange(thisWindow_, 0);
    }
    thisWindow_ += bytes;
    return std::max(lastWindow_, thisWindow_) < kTrickleBytesPerWindow;
  }

 private:
  SteadyTime windowStart_;
  std::size_t thisWindow_ = 0;
  std::size_t lastWindow_ = 0;
};

}  // namespace

void Relay::start() {
  draining_.clear();
  thread_ = std::thread(&Relay::run, this);
}

void Relay::drain() {
  draining_.ring();
  if (thread_.joinable()) thread_.join();
}

void Relay::run() {
  const auto block = std::make_unique_for_overwrite<char[]>(kBlockBytes);
  RateMeter rate;
  std::optional<SteadyTime> endedAt;
  int roundsAfterEnd = 0;
  while (!endedAt || pipes_[0].get() >= 0 || pipes_[1].get() >= 0) {
    std::array<pollfd, 4> inputs{{{pipes_[0].get(), POLLIN, 0},
                                  {pipes_[1].get(), POLLIN, 0},
                                  {endedAt ? -1 : draining_.descriptor(), POLLIN, 0},
                                  {cutOffNotice_.descriptor(), POLLIN, 0}}};
    const auto& [output, error, drain, notice] = inputs;
    const int ready = poll(inputs.data(), inputs.size(), endedAt ? static_cast<int>(kLingerTime.count()) : -1);
    if (ready < 0) continue;
    if (endedAt && (ready == 0 || (++roundsAfterEnd > kRoundsAfterEnd && since(*endedAt) > kLingerTime))) return;
    // Output goes first, so that a crash's last steps do not appear after its traceback.
    std::size_t bytes = 0;
    if (output.revents != 0) bytes += copyBlock(0, block.get());
    if (error.revents != 0) bytes += copyBlock(1, block.get());
    if (notice.revents != 0) writeCutOffNotice();
    if (drain.revents != 0) endedAt = steadyNow();
    if (!endedAt && bytes > 0 && rate.isTrickleWith(bytes) && std::ranges::all_of(pipes_, holdsATrickle))
      awaitReadable(draining_.descriptor(), kRelayNap);
  }
}

std::size_t Relay::copyBlock(std::size_t stream, char* block) {
  Descriptor& from = pipes_.at(stream);
  const int to = stream == 0 ? STDOUT_FILENO : STDERR_FILENO;
  const std::string_view bytes(block, std::max<ssize_t>(read(from.get(), block, kBlockBytes), 0));
  if (!bytes.empty()) {
    shared_.streams.at(stream).append(bytes, wallNow());
    if (to == STDERR_FILENO) errorLineIsOpen_ = !bytes.ends_with('\n');
  }
  // When our reader has gone, the command should find its own gone.
  if (bytes.empty() || !writeAll(to, bytes)) from.close();
  return bytes.size();
}

// The controller tells a pod that is cut off from one that is frozen by whether its log changes. So the line holds the
// time, and differs from the last.
void Relay::writeCutOffNotice() {
  cutOffNotice_.clear();
  writeAll(STDERR_FILENO, lineBreak() + "trainingjob-supervisor: cannot reach the controller at " +
                              formatTime(wholeSeconds(wallNow())) + "; training goes on\n");
  errorLineIsOpen_ = false;
}

}  // namespace trainingjob
