#include "api/loss_curve.h"

#include <array>
#include <bit>
#include <cmath>

#include "base/text.h"

namespace trainingjob {
namespace {

std::string inFourDigits(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, 4).ptr};
}

}  // namespace

void LossCurve::add(std::int64_t step, double loss) {
  points_.erase(points_.lower_bound(step), points_.end());
  // Rounded as it is stored, so that a status which is read back equals the one that was written.
  const auto rounded = parseNumber<double>(inFourDigits(loss));
  if (step >= 0 && rounded && std::isfinite(*rounded)) points_[step] = *rounded;
  thin();
}

void LossCurve::add(const LossCurve& later) {
  if (later.points_.empty()) return;
  points_.erase(points_.lower_bound(later.points_.begin()->first), points_.end());
  points_.insert(later.points_.begin(), later.points_.end());
  thin();
}

// Keeps the first point of each stretch of steps, and the last of all. The stretches only ever double, so a point that
// has gone would not be wanted again.
void LossCurve::thin() {
  if (points_.size() < 3) return;
  const auto last = std::prev(points_.end());
  const std::uint64_t span = last->first - points_.begin()->first;
  const auto stretch = static_cast<std::int64_t>(std::bit_ceil(span / (kMostPoints - 2) + 1));
  for (auto point = std::next(points_.begin()); point != last;)
    point = point->first / stretch == std::prev(point)->first / stretch ? points_.erase(point) : std::next(point);
}

std::string LossCurve::text() const {
  std::string text;
  for (const auto& [step, loss] : points_) text += " " + std::to_string(step) + ":" + inFourDigits(loss);
  return text.erase(0, 1);
}

LossCurve LossCurve::parse(std::string_view text) {
  LossCurve curve;
  for (const std::string_view point : split(text, ' ')) {
    const auto step = parseNumber<std::int64_t>(point.substr(0, point.find(':')));
    const auto loss = parseNumber<double>(point.substr(point.find(':') + 1));
    if (step >= 0 && loss && std::isfinite(*loss)) curve.points_[*step] = *loss;
  }
  curve.thin();
  return curve;
}

}  // namespace trainingjob
