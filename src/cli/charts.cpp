#include "cli/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace trainingjob::cli {
namespace {

constexpr std::array kBlocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr int kLevelsPerRow = kBlocks.size() - 1;

// These are long doubles so that the difference of any two steps or values fits.
long double valueAt(const Curve& curve, long double step) {
  const auto after = curve.lower_bound(static_cast<std::int64_t>(std::ceil(step)));
  if (after == curve.begin()) return after->second;
  const auto before = std::prev(after);
  const long double start = before->first;
  return std::lerp(before->second, after->second, (step - start) / (after->first - start));
}

}  // namespace

std::string progressBar(int percent, int width) {
  std::string bar;
  for (int cell = 0; cell < width; ++cell) bar += cell < std::clamp(percent, 0, 100) * width / 100 ? "█" : "░";
  return bar;
}

std::vector<std::string> plot(const Curve& curve, int width, int height) {
  if (curve.size() < 2) return {};
  const auto [lowest, highest] = std::ranges::minmax_element(curve, {}, &Curve::value_type::second);
  const long double floor = lowest->second;
  const long double range = highest->second - floor;
  std::vector<std::string> rows(height);
  for (int column = 0; column < width; ++column) {
    const long double step = std::lerp(curve.begin()->first, curve.rbegin()->first, column / (width - 1.0L));
    const long double share = range > 0 ? (valueAt(curve, step) - floor) / range : 0;
    const int level = 1 + static_cast<int>(std::lround(share * (height * kLevelsPerRow - 1)));
    for (int row = 0; row < height; ++row)
      rows[row] += kBlocks.at(std::clamp(level - (height - 1 - row) * kLevelsPerRow, 0, kLevelsPerRow));
  }
  rows.front() += fmt::format(" {:.3g}", highest->second);
  rows.back() += fmt::format(" {:.3g}", lowest->second);
  return rows;
}

}  // namespace trainingjob::cli
