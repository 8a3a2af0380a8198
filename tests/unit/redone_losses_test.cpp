#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "progress/loss_bands.h"
#include "support/world.h"

namespace trainingjob {
namespace {

// Trains to step 60 with a save at 50, crashes, and goes on with its losses multiplied.
Condition conditionAfterRestart(World& world, double factor, int firstStep = 51) {
  const auto train = [&](int from, int to, double scale) {
    world.startAll();
    for (int step = from; step <= to; ++step) {
      world.report("worker-0", fmt::format(R"({{"step": {}, "metrics": {{"loss": {}}}}})", step,
                                           scale * (1 + 0.1 * std::sin(step * scale))));
      if (step == 50) world.report("worker-0", checkpointAt(step));
    }
  };
  train(1, 60, 1);
  world.crash();
  train(firstStep, firstStep + 5, factor);
  return world.condition("StateNotRestored");
}

TEST(RedoneLosses, AJumpRaisesTheConditionAndNothingElseDoes) {
  World broken, sound, later;
  EXPECT_EQ(conditionAfterRestart(broken, 4).reason, "LossJumped");
  EXPECT_EQ(broken.status().phase, Phase::Running);
  EXPECT_TRUE(broken.status().records.earlierLosses.empty());
  EXPECT_NE(conditionAfterRestart(sound, 1.2).status, "True");
  // Steps that were never done before may belong to a new phase of the training.
  EXPECT_NE(conditionAfterRestart(later, 4, 61).status, "True");
}

TEST(RedoneLosses, NoisySoundRunsRaiseNothingAndLostWeightsAlwaysDo) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const double noise = std::uniform_real_distribution(0.01, 0.3)(random);
    const int saved = std::uniform_int_distribution(200, 3000)(random);
    const bool showsRunningMean = seed % 3 == 0;
    const auto trailOf = [&](int from, int to, int stepsLost) {
      LossTrail trail;
      double sum = 0;
      for (int step = from; step <= to; ++step) {
        const double level = 0.3 + 10 * std::exp(-(step - stepsLost) * 20.0 / saved);
        const double loss = level * std::lognormal_distribution(0.0, noise)(random);
        sum = step % 50 == 1 ? loss : sum + loss;
        trail.note(step, showsRunningMean && step > from ? sum / std::min(step - from + 1, (step - 1) % 50 + 1) : loss);
      }
      return trail;
    };
    const LossTrail earlier = trailOf(1, saved + 20, 0);
    ASSERT_LE(earlier.bands().size(), LossTrail::kMaxBands);
    ASSERT_FALSE(compareLosses(earlier.bands(), trailOf(saved + 1, saved + 9, 0)).value().isFarOff()) << seed;
    ASSERT_TRUE(compareLosses(earlier.bands(), trailOf(saved + 1, saved + 9, saved)).value().isFarOff()) << seed;
  }
}

}  // namespace
}  // namespace trainingjob
