#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/loss_curve.h"

namespace trainingjob::cli {

using Curve = LossCurve::Points;

struct LossHistory {
  Curve curve;
  std::vector<std::int64_t> restarts;  // the steps that they went back to
};

std::string progressBar(int percent, int width);

// Rows of blocks, top first, with the steps spread evenly over the width. Empty with fewer than two points.
std::vector<std::string> plot(const Curve& curve, int width, int height);
// The row beneath such a plot, with an arrow at each restart. Empty if there is none.
std::string markRestarts(const LossHistory& loss, int width);

// Up to this many curves on one pair of axes. The first is drawn with a, the second with b, and a restart in capitals.
inline constexpr std::size_t kMostCurves = 26;
std::vector<std::string> plotTogether(const std::vector<LossHistory>& losses, int width, int height);

}  // namespace trainingjob::cli
