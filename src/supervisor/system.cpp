#include "supervisor/system.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace trainingjob {

std::string readToEnd(int descriptor) {
  constexpr std::size_t kMaxBytes = std::size_t{64} * 1024;
  std::string content;
  std::array<char, 4096> block{};
  for (ssize_t length = 0; content.size() < kMaxBytes && (length = read(descriptor, block.data(), block.size())) > 0;) {
    content.append(block.data(), length);
  }
  return content;
}

std::string readSmallFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return "";
  std::string content = readToEnd(descriptor);
  close(descriptor);
  return content;
}

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t length = write(descriptor, bytes.data(), bytes.size());
    if (length >= 0) {
      bytes.remove_prefix(length);
    } else if (pollfd room{descriptor, POLLOUT, 0}; errno != EINTR && (errno != EAGAIN || poll(&room, 1, -1) < 0)) {
      return false;
    }
  }
  return true;
}

bool awaitReadable(int descriptor, Duration timeout) {
  pollfd input{descriptor, POLLIN, 0};
  return poll(&input, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace trainingjob
