#include "base/descriptor.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

namespace trainingjob {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor replaced(std::exchange(number_, other.release()));
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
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

}  // namespace trainingjob
