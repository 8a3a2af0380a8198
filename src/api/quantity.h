#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trainingjob {

inline constexpr std::int64_t kMiB = std::int64_t{1} << 20;
inline constexpr std::int64_t kGiB = std::int64_t{1} << 30;

// A size in memory, stored as a Kubernetes quantity.
struct Bytes {
  std::int64_t count = 0;
  auto operator<=>(const Bytes&) const = default;
};

// Reads "8Gi", "1.5G" or "2e9", rounded up. Empty when malformed or negative; at most 2^60.
std::optional<std::int64_t> parseQuantity(std::string_view text);
// The same in thousandths, as CPUs are counted.
std::optional<std::int64_t> parseMilliQuantity(std::string_view text);
std::string formatBytes(Bytes bytes);

}  // namespace trainingjob
