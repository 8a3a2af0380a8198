#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "supervisor/output/scanning.h"

namespace trainingjob::output {

// Removes "[rank3]:", "[default3]:" or "[Rank 3]" and returns the number.
inline std::optional<std::int64_t> takeRankPrefix(std::string_view& text) {
  std::string_view rest = text;
  if (!take(rest, "[")) return std::nullopt;
  if (!take(rest, "rank") && !take(rest, "Rank") && !take(rest, "RANK") && !take(rest, "default")) return std::nullopt;
  if (!take(rest, "=")) take(rest, ":");
  takeSpaces(rest);
  const auto rank = takeCount(rest);
  if (rank && take(rest, "/")) takeCount(rest);
  if (!rank || !take(rest, "]")) return std::nullopt;
  take(rest, ":");
  text = rest;
  return rank;
}

}  // namespace trainingjob::output
