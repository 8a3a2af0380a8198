#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "base/times.h"

namespace trainingjob {

// The last bytes of a stream and when they came, for one writer and one reader. The writer never waits: it
// overwrites what the reader has not got to.
class Ring {
 public:
  static constexpr std::size_t kCapacity = std::size_t{512} * 1024;

  // Bytes that came at about the same time.
  struct Batch {
    Time notBefore;  // the epoch, for bytes so old that their time is forgotten
    std::uint64_t end = std::numeric_limits<std::uint64_t>::max();
  };

  void append(std::string_view bytes, Time now);

  std::uint64_t written() const { return written_.load(std::memory_order_acquire); }
  // Copies the bytes from `position` on, and returns false if they have been overwritten.
  bool read(std::uint64_t position, std::size_t length, std::string& out) const;
  Batch batchAt(std::uint64_t position) const;

 private:
  struct BatchStart {
    std::atomic<std::uint64_t> position;
    std::atomic<Time> time;
  };

  void noteTime(Time now);

  std::atomic<std::uint64_t> claimed_;  // ahead of written_ while an append is under way
  std::atomic<std::uint64_t> written_;
  std::size_t latestBatch_ = 0;
  std::array<BatchStart, 256> batches_;
  std::array<char, kCapacity> bytes_;
};

}  // namespace trainingjob
