#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace trainingjob {

// The loss by step, thinned evenly to a bounded number of points. Stored as "1:2.303 16:1.92".
class LossCurve {
 public:
  using Points = std::map<std::int64_t, double>;  // finite values
  static constexpr std::size_t kMostPoints = 64;

  // Drops the points from that step on, which a restart has taken back. A loss that is not finite adds none.
  void add(std::int64_t step, double loss);
  // The same for all points of a later curve.
  void add(const LossCurve& later);

  const Points& points() const { return points_; }
  std::string text() const;
  static LossCurve parse(std::string_view text);
  bool operator==(const LossCurve&) const = default;

 private:
  void thin();

  Points points_;
};

// The value of the metric loss, train_loss or train/loss, or the end of the map.
auto findLoss(const auto& metrics) {
  for (const char* name : {"loss", "train_loss"}) {
    if (const auto found = metrics.find(name); found != metrics.end()) return found;
  }
  return metrics.find("train/loss");
}

}  // namespace trainingjob
