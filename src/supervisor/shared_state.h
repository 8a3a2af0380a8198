#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace trainingjob {

// The last bytes of a stream, for one writer and one reader. The writer never waits: it overwrites what the
// reader has not got to.
class Ring {
 public:
  static constexpr std::size_t kCapacity = std::size_t{512} * 1024;

  void append(std::string_view bytes);

  std::uint64_t written() const { return written_.load(std::memory_order_acquire); }
  // Copies the bytes from `position` on, and returns false if they have been overwritten.
  bool read(std::uint64_t position, std::size_t length, std::string& out) const;

 private:
  std::atomic<std::uint64_t> claimed_;  // ahead of written_ while an append is under way
  std::atomic<std::uint64_t> written_;
  std::array<char, kCapacity> bytes_;
};

// All that the process which runs the command tells the one which observes it. It starts as zero bytes.
struct SharedState {
  std::array<Ring, 2> streams;  // standard output and standard error
  std::atomic<int> exitCode;
  std::atomic<bool> toldToStop;
};

}  // namespace trainingjob
