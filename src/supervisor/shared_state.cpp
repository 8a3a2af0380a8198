#include "supervisor/shared_state.h"

#include <algorithm>

#include "base/text.h"

namespace trainingjob {

void Ring::append(std::string_view bytes) {
  const std::uint64_t end = written_.load(std::memory_order_relaxed) + bytes.size();
  bytes = lastBytes(bytes, kCapacity);
  claimed_.store(end, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_release);
  while (!bytes.empty()) {
    const std::size_t offset = (end - bytes.size()) % kCapacity;
    bytes.remove_prefix(bytes.copy(&bytes_.at(offset), kCapacity - offset));
  }
  written_.store(end, std::memory_order_release);
}

bool Ring::read(std::uint64_t position, std::size_t length, std::string& out) const {
  const std::size_t offset = position % kCapacity;
  const std::size_t beforeWrap = std::min(length, kCapacity - offset);
  out.assign(&bytes_.at(offset), beforeWrap).append(bytes_.data(), length - beforeWrap);
  std::atomic_thread_fence(std::memory_order_acquire);
  return claimed_.load(std::memory_order_relaxed) - position <= kCapacity;
}

}  // namespace trainingjob
