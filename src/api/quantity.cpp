#include "api/quantity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace trainingjob {
namespace {

std::optional<double> amountOf(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 15> kSuffixes{{{"Ki", 0x1p10},
                                                                           {"Mi", 0x1p20},
                                                                           {"Gi", 0x1p30},
                                                                           {"Ti", 0x1p40},
                                                                           {"Pi", 0x1p50},
                                                                           {"Ei", 0x1p60},
                                                                           {"n", 1e-9},
                                                                           {"u", 1e-6},
                                                                           {"m", 1e-3},
                                                                           {"k", 1e3},
                                                                           {"M", 1e6},
                                                                           {"G", 1e9},
                                                                           {"T", 1e12},
                                                                           {"P", 1e15},
                                                                           {"E", 1e18}}};
  double scale = 1;
  for (const auto& [suffix, factor] : kSuffixes) {
    if (!text.ends_with(suffix)) continue;
    text.remove_suffix(suffix.size());
    scale = factor;
    break;
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto number = parseNumber<double>(text);
  if (!number || !std::isfinite(*number) || *number < 0) return std::nullopt;
  return *number * scale;
}

std::int64_t bounded(double whole) { return static_cast<std::int64_t>(std::min(whole, 0x1p60)); }

}  // namespace

std::optional<std::int64_t> parseQuantity(std::string_view text) {
  const auto amount = amountOf(text);
  return amount ? std::optional(bounded(std::ceil(*amount))) : std::nullopt;
}

std::optional<std::int64_t> parseMilliQuantity(std::string_view text) {
  const auto amount = amountOf(text);
  return amount ? std::optional(bounded(std::round(*amount * 1000))) : std::nullopt;
}

std::string formatBytes(Bytes bytes) {
  const char* suffix = "";
  for (const char* larger : {"Ki", "Mi", "Gi", "Ti"}) {
    if (bytes.count == 0 || bytes.count % 1024 != 0) break;
    bytes.count /= 1024;
    suffix = larger;
  }
  return std::to_string(bytes.count) + suffix;
}

}  // namespace trainingjob
