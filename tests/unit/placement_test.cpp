#include <gmock/gmock.h>

#include <set>

#include "support/world.h"

namespace trainingjob {
namespace {

const std::string kTrio = R"({"roles": {"chief": {}, "evaluator": {}}, "recovery": {"maxRestarts": 0}})";

void placeChief(World& world, const std::string& workersReason = "Unschedulable") {
  world.pod("chief-0").node = "n1";
  world.pod("worker-0").obstacle = {workersReason, "Insufficient nvidia.com/gpu"};
  world.settle();
}

void refuseByQuota(World& world, const std::string& replica) {
  world.job.status.records.attempt.pods.allCreated = false;
  world.pods.erase(PodId(world.pod(replica).id));
  world.createError = {"exceeded quota"};
}

TEST(Placement, AHalfPlacedAttemptGivesItsNodesBackAndSpendsNoLimit) {
  World world(kTrio);
  for (int attempt = 1; attempt <= 8; ++attempt) {
    world.pass(1h);
    placeChief(world);
    const Duration held = world.sleep();
    EXPECT_TRUE(held >= 599s && held <= 720s) << held.count();
    world.finishDeletions();
    EXPECT_EQ(world.wanted(), "");
    EXPECT_EQ(world.status().phase, Phase::Pending);
    EXPECT_THAT(world.condition("Running").message,
                testing::HasSubstr("worker-0 found no node in 10m00s: Insufficient"));
    world.sleep();
    EXPECT_EQ(world.status().attempt, attempt + 1);
  }
  EXPECT_EQ(world.status().restarts, 0);
}

TEST(Placement, AQueueAnImagePullAndAnEvaluatorDoNotCount) {
  World queued(kTrio);
  placeChief(queued, "SchedulingGated");
  World pulling(kTrio);
  pulling.pod("worker-0").node = "n2";
  pulling.startEvents["worker-0"].advancing = true;
  placeChief(pulling, "ErrImagePull");
  for (World* world : {&queued, &pulling}) {
    world->pass(24h);
    EXPECT_EQ(world->wanted(), "chief-0 worker-0 evaluator-0");
  }
}

TEST(Placement, PodsThatKueueAdmitsOneByOneCount) {
  World world(kTrio);
  world.pod("worker-0").queued = true;
  placeChief(world, "SchedulingGated");
  world.sleep();
  EXPECT_EQ(world.wanted(), "");
}

TEST(Placement, HalfAGangGivesBackTheQuotaThatRefusesTheRest) {
  World world(kTrio);
  refuseByQuota(world, "worker-0");
  world.settle();
  EXPECT_GE(world.sleep(), 600s);
  EXPECT_EQ(world.wanted(), "");
}

TEST(Placement, ARefusedEvaluatorStartsNoClock) {
  World world(kTrio);
  refuseByQuota(world, "evaluator-0");
  world.pass(24h);
  EXPECT_EQ(world.wanted(), "chief-0 worker-0");

  // Nor does it hide that another replica has vanished.
  world.startAll();
  world.pods.erase(PodId(world.pod("worker-0").id));
  world.settle();
  EXPECT_EQ(world.status().failures.size(), 1);
}

TEST(Placement, JobsYieldAtDifferentTimes) {
  std::set<Duration> times;
  for (int job = 0; job < 20; ++job) {
    World world(kTrio);
    world.job.uid = "uid-" + std::to_string(job);
    placeChief(world);
    times.insert(world.sleep());
  }
  EXPECT_GE(times.size(), 10) << "of the 24 plans that fall within the spread";
  EXPECT_GT(*times.rbegin() - *times.begin(), 60s);
}

}  // namespace
}  // namespace trainingjob
