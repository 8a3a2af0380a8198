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
  if (after == curve.end()) return curve.rbegin()->second;
  const auto before = std::prev(after);
  const long double start = before->first;
  return std::lerp(before->second, after->second, (step - start) / (after->first - start));
}

int cellOf(long double value, long double first, long double last, int cells) {
  const long double share = last > first ? (value - first) / (last - first) : 0;
  return static_cast<int>(std::lround(std::clamp(share, 0.0L, 1.0L) * (cells - 1)));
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
  std::vector<std::string> rows(height);
  for (int column = 0; column < width; ++column) {
    const long double step = std::lerp(curve.begin()->first, curve.rbegin()->first, column / (width - 1.0L));
    const int level = 1 + cellOf(valueAt(curve, step), lowest->second, highest->second, height * kLevelsPerRow);
    for (int row = 0; row < height; ++row)
      rows[row] += kBlocks.at(std::clamp(level - (height - 1 - row) * kLevelsPerRow, 0, kLevelsPerRow));
  }
  rows.front() += fmt::format(" {:.3g}", highest->second);
  rows.back() += fmt::format(" {:.3g}", lowest->second);
  return rows;
}

std::string markRestarts(const LossHistory& loss, int width) {
  if (loss.curve.empty() || loss.restarts.empty()) return "";
  std::string cells(width, ' '), row;
  for (const std::int64_t step : loss.restarts)
    cells[cellOf(step, loss.curve.begin()->first, loss.curve.rbegin()->first, width)] = '^';
  for (const char cell : cells) row += cell == '^' ? "↑" : " ";
  return row + (loss.restarts.size() > 1 ? " restarts" : " restart");
}

std::vector<std::string> plotTogether(const std::vector<LossHistory>& losses, int width, int height) {
  constexpr double kWidestLinearRange = 20;
  std::vector<std::int64_t> steps;
  std::vector<double> values;
  for (const LossHistory& loss : losses) {
    for (const auto& [step, value] : loss.curve) {
      steps.push_back(step);
      values.push_back(value);
    }
  }
  if (steps.empty()) return {};
  const auto span = std::ranges::minmax(steps);
  const auto range = std::ranges::minmax(values);
  // One job that diverges would flatten all others.
  const bool isLogarithmic = range.min > 0 && range.max / kWidestLinearRange > range.min;
  const auto scaled = [&](long double value) { return isLogarithmic ? std::log(value) : value; };
  const auto columnOf = [&](std::int64_t step) { return cellOf(step, span.min, span.max, width); };
  std::vector<std::string> rows(height, std::string(width, ' '));
  for (std::size_t index = 0; index < std::min(losses.size(), kMostCurves); ++index) {
    const auto& [curve, restarts] = losses[index];
    if (curve.empty()) continue;
    for (int column = columnOf(curve.begin()->first); column <= columnOf(curve.rbegin()->first); ++column) {
      const long double value = valueAt(curve, std::lerp(span.min, span.max, column / (width - 1.0L)));
      char& cell = rows[height - 1 - cellOf(scaled(value), scaled(range.min), scaled(range.max), height)][column];
      // Curves that lie on each other take turns.
      if (std::ranges::count(restarts, column, columnOf) > 0) {
        cell = static_cast<char>('A' + index);
      } else if (cell == ' ' || (cell >= 'a' && column % (index + 1) == 0)) {
        cell = static_cast<char>('a' + index);
      }
    }
  }
  rows.front() += fmt::format(" {:.3g}", range.max);
  rows.back() += fmt::format(" {:.3g}", range.min);
  rows.push_back(fmt::format("steps {} to {}{}", span.min, span.max, isLogarithmic ? ", on a logarithmic scale" : ""));
  return rows;
}

}  // namespace trainingjob::cli
