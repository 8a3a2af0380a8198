#include "supervisor/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include "supervisor/system.h"

namespace trainingjob {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;
constexpr Duration kLingerTime = 100ms;
// A pipe holds at most this many blocks, so nothing that was written before the end is lost.
constexpr int kRoundsAfterEnd = 8;
constexpr Duration kRateWindow = 100ms;
constexpr std::size_t kTrickleBytesPerWindow = std::size_t{48} * 1024;

// Linux hands out small pipes to a user who has many. A flood through one would look like a trickle, and be slowed.
bool holdsATrickle(const pollfd& pipe) {
  return pipe.fd < 0 || std::cmp_greater(fcntl(pipe.fd, F_GETPIPE_SZ), kTrickleBytesPerWindow);
}

class RateMeter {
 public:
  bool isTrickleWith(std::size_t bytes) {
    if (since(windowStart_) > kRateWindow) {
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

std::size_t copyBlock(pollfd& from, int to, Ring& ring, char* block) {
  if (from.revents == 0) return 0;
  const ssize_t length = read(from.fd, block, kBlockBytes);
  const std::string_view bytes(block, std::max<ssize_t>(length, 0));
  ring.append(bytes);
  // When our reader has gone, the command should find its own gone.
  if (length <= 0 || !writeAll(to, bytes)) close(std::exchange(from.fd, -1));
  return bytes.size();
}

}  // namespace

void relayOutput(std::array<int, 2> pipes, int commandEnded, SharedState& shared) {
  const auto block = std::make_unique_for_overwrite<char[]>(kBlockBytes);
  std::array<pollfd, 3> inputs{{{pipes[0], POLLIN, 0}, {pipes[1], POLLIN, 0}, {commandEnded, POLLIN, 0}}};
  RateMeter rate;
  SteadyTime endedAt;
  int roundsAfterEnd = 0;
  while (inputs[0].fd >= 0 || inputs[1].fd >= 0) {
    const bool ended = inputs[2].fd < 0;
    const int ready = poll(inputs.data(), inputs.size(), ended ? static_cast<int>(kLingerTime.count()) : -1);
    if (ready < 0) continue;
    if (ended && (ready == 0 || (++roundsAfterEnd > kRoundsAfterEnd && since(endedAt) > kLingerTime))) return;
    // Output goes first, so that a crash's last steps do not appear after its traceback.
    std::size_t bytes = copyBlock(inputs[0], STDOUT_FILENO, shared.streams[0], block.get());
    bytes += copyBlock(inputs[1], STDERR_FILENO, shared.streams[1], block.get());
    if (inputs[2].revents != 0) {
      inputs[2].fd = -1;
      endedAt = steadyNow();
    }
    if (!ended && bytes > 0 && rate.isTrickleWith(bytes) && holdsATrickle(inputs[0]) && holdsATrickle(inputs[1]))
      awaitReadable(commandEnded, kRelayNap);
  }
}

}  // namespace trainingjob
