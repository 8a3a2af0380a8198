#include "supervisor/ring.h"

#include <algorithm>

#include "base/text.h"

namespace trainingjob {

void Ring::noteTime(Time now) {
  constexpr Duration kBatchLength = 100ms;
  if (std::chrono::abs(now - batches_.at(latestBatch_).time.load()) < kBatchLength) return;
  latestBatch_ = (latestBatch_ + 1) % batches_.size();
  // The reader loads these in the other order, so a torn pair errs towards an earlier time.
  batches_.at(latestBatch_).position = written();
  batches_.at(latestBatch_).time = now;
}

Ring::Batch Ring::batchAt(std::uint64_t position) const {
  Batch batch;
  std::uint64_t nearestStart = 0;
  for (const BatchStart& other : batches_) {
    const Time time = other.time;
    const std::uint64_t start = other.position;
    if (start > position) {
      batch.end = std::min(batch.end, start);
    } else if (start >= nearestStart && time != Time()) {
      nearestStart = start;
      batch.notBefore = time;
    }
  }
  return batch;
}

void Ring::append(std::string_view bytes, Time now) {
  noteTime(now);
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
