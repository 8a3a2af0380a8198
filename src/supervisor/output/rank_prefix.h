#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "supervisor/output/scanning.h"

namespace trainingjob::output {

// Removes "[rank3]:", "[default3]:" or "[Rank 3]" and returns the number.
// Ray's "(Actor pid=7, ip=192.0.2.1) " is removed too, and names no rank.
inline std::optional<std::int64_t> takeRankPrefix(std::string_view& text) {
  if (const std::size_t end = text.starts_with('(') ? text.find(") ") : 0;
      end != std::string_view::npos && text.substr(0, end).find("pid=") != std::string_view::npos)
    text.remove_prefix(end + 2);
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
