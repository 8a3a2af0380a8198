#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace trainingjob::output {

// Remembers what the latest counters showed, so that drawing one again is not taken for a move.
class MoveDetector {
 public:
  // Returns what the counter showed before, if it is remembered.
  std::optional<std::uint64_t> exchange(std::uint64_t name, std::uint64_t value) {
    auto* found = std::ranges::find(counters_, name, &Counter::name);
    const auto before = found == counters_.end() ? std::nullopt : found->value;
    if (found == counters_.end()) --found;
    for (; found != counters_.begin(); --found) *found = *(found - 1);
    counters_.front() = {name, value};
    return before;
  }

 private:
  struct Counter {
    std::uint64_t name = 0;
    std::optional<std::uint64_t> value;
  };
  std::array<Counter, 32> counters_;  // the most recent first
};

}  // namespace trainingjob::output
