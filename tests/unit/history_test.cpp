#include "progress/history.h"

#include <gtest/gtest.h>

#include "progress/goodput.h"
#include "support/world.h"

namespace trainingjob {
namespace {

TEST(History, SaysWhatEachAttemptCost) {
  World world(R"({"roles": {"worker": {"gpus": 3}}})");
  world.startAll();
  world.report("worker-0", R"({"step": 1})");
  world.pass(10min);
  world.report("worker-0", checkpointAt(100));
  world.pass(4min);
  world.report("worker-0", R"({"step": 139})");
  world.report("worker-0", R"({"step": 140})");
  world.crash();
  world.startAll();
  world.pass(1min);
  world.report("worker-0", R"({"step": 101})");
  world.pass(45min);

  const auto costs = costsOfAttempts(world.status(), world.now);
  ASSERT_EQ(costs.size(), 2);
  EXPECT_EQ(costs[0].record.reason, "Unknown");
  EXPECT_EQ(costs[0].stepsRedone, 40);
  EXPECT_NEAR(toSeconds(*costs[0].lost), 300, 10);
  EXPECT_FALSE(costs[1].ended || costs[1].lost);
  EXPECT_EQ(costs[1].record.fromStep, 100);
  EXPECT_NEAR(gpuHours(world.job, world.now), world.job.spec.totalGpus(), 0.02);
}

TEST(History, SplitsTheLostTimeIntoItsParts) {
  World world(R"({"roles": {"worker": {"replicas": 2}}})");
  world.startAll();
  world.report("worker-0", R"({"step": 1})");
  world.report("worker-0", checkpointAt(100));
  world.pass(50s);
  world.report("worker-0", R"({"step": 150})");
  world.pass(10s);
  world.exit("worker-0", 1);
  world.pass(20s);
  world.finishDeletions();
  ASSERT_EQ(world.status().attempt, 2);
  world.pass(30s);
  world.startAll();
  world.progress.record({Role::Worker, 0}, {.step = 0, .vitals = Vitals{}}, world.now);
  world.pass(40s);
  world.report("worker-0", R"({"step": 101})");

  using enum LostTo;
  EXPECT_EQ(timeLostBy(world.status(), world.now + 1h),
            (LostTime{{Noticing, 10s}, {Stopping, 20s}, {WaitingForPods, 30s}, {StartingUp, 40s}, {Redoing, 50s}}));
}

TEST(History, CountsStepsAsRedoneOnlyWhereThatIsKnown) {
  struct Case {
    const char* name;
    std::vector<int> first, second;  // the steps that each attempt shows
    bool saves;
    Step redone;
  };
  const std::vector<Case> cases{{"every step is shown", {59, 60}, {51, 52}, true, 10},
                                {"only every 25th is", {25, 50}, {75, 100}, true, std::nullopt},
                                {"the script finds its save by itself", {59, 60}, {61, 62}, false, 0},
                                {"it starts afresh", {59, 60}, {1, 2}, false, 60},
                                {"its counter starts again", {59, 60}, {1, 2}, true, std::nullopt}};
  for (const Case& each : cases) {
    World world;
    for (const auto* steps : {&each.first, &each.second}) {
      world.startAll();
      for (const int step : *steps) world.report("worker-0", R"({"step": )" + std::to_string(step) + "}");
      if (steps == &each.second) break;
      if (each.saves) world.report("worker-0", R"({"checkpoint": {"path": "/c/50", "step": 50}})");
      world.crash();
    }
    EXPECT_EQ(costsOfAttempts(world.status(), world.now).at(0).stepsRedone, each.redone) << each.name;
  }
}

TEST(History, KeepsTheLastFifty) {
  World world;
  for (int attempt = 1; attempt <= 60; ++attempt) {
    world.startAll();
    world.report("worker-0", checkpointAt(attempt));
    world.pass(10s);
    world.crash();
  }
  EXPECT_GE(timeLostBy(world.status(), world.now).at(LostTo::Noticing), 600s);
  ASSERT_EQ(world.status().history.size(), kMaxAttemptsKept);
  EXPECT_EQ(world.status().history.back().attempt, 60);
}

}  // namespace
}  // namespace trainingjob
