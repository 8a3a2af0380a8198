#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace trainingjob::cli {

using Curve = std::map<std::int64_t, double>;  // finite values, by step

std::string progressBar(int percent, int width);

// Rows of blocks, top first, with the steps spread evenly over the width. Empty with fewer than two points.
std::vector<std::string> plot(const Curve& curve, int width, int height);

}  // namespace trainingjob::cli
