#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/trained_world.h"

namespace trainingjob {
namespace {

std::string elasticWith(int replicas) {
  return fmt::format(R"({{"roles": {{"worker": {{"replicas": {}, "sizes": [1, 2, 4]}}}}}})", replicas);
}

// Places that many workers and scouts, and tells the others that there is no room.
void offerRoom(World& world, int workers) {
  world.finishDeletions();
  int place = -1;
  for (auto& [id, pod] : world.pods) {
    if (pod.deleted() || !pod.holdsCompute()) continue;
    ++place;
    if (!pod.node.empty()) continue;
    pod.obstacle = {"Unschedulable", "no room"};
    if (place >= workers) continue;
    pod.obstacle.reset();
    pod.node = "node-" + std::to_string(place);
    pod.running = true;
  }
  world.settle();
}

void shrinkTo(World& world, int room) {
  offerRoom(world, room);
  world.pass(61s);
  offerRoom(world, room);
}

int workersOf(const World& world) { return world.status().size->workers; }

void loseSecondNode(World& world) {
  offerRoom(world, 2);
  world.pod("worker-1").unreachableSince = world.now;
  for (int turn = 0; turn < 100 && workersOf(world) == 2; ++turn) shrinkTo(world, 1);
  ASSERT_EQ(workersOf(world), 1);
  ASSERT_TRUE(world.status().records.recovery.suspectNodes.contains("node-1"));
}

// Its worker cannot start there, in as many attempts as it takes for the job to shrink.
void stickOnSecondNode(World& world) {
  ASSERT_EQ(workersOf(world), 2);
  for (int tries = 0; tries < 2 && workersOf(world) == 2; ++tries) {
    const auto attempt = world.status().attempt;
    offerRoom(world, 1);
    world.pod("worker-1").node = "node-1";
    world.pod("worker-1").obstacle = {"ErrImagePull", "no space left"};
    world.settle();
    for (int turn = 0; turn < 100 && world.status().attempt == attempt; ++turn) {
      world.pass(30s);
      world.finishDeletions();
    }
  }
}

// All that a job of one worker needs in order to grow.
void offerRoomAndSave(World& world, int step) {
  world.report("worker-0", checkpointAt(step));
  offerRoom(world, 2);
  world.pass(20s);
  world.report("worker-0", checkpointAt(step + 1));
}

TEST(Sizes, AJobWaitsAMinuteAndThenRunsAtTheLargestThatFits) {
  World world(elasticWith(4));
  offerRoom(world, 3);
  world.pass(59s);
  EXPECT_EQ(world.status().attempt, 1);
  world.pass(2s);
  offerRoom(world, 3);
  EXPECT_EQ(world.status().phase, Phase::Running);
  EXPECT_EQ(world.status().restarts, 0);
  EXPECT_EQ(world.wanted(), "worker-0 worker-1") << "it has no scouts, since it would lose all its work by growing";
  EXPECT_EQ(world.condition("BelowSize").status, "True");
}

TEST(Sizes, ItGrowsJustAfterASave) {
  World world(elasticWith(4));
  shrinkTo(world, 2);
  world.report("worker-0", checkpointAt(1));
  offerRoom(world, 4);
  world.pass(10min);
  EXPECT_EQ(world.status().attempt, 2);
  world.report("worker-0", checkpointAt(2));
  offerRoom(world, 4);
  EXPECT_EQ(workersOf(world), 4);
  EXPECT_EQ(world.status().records.attempt.run.resumeFrom, "/c/2");
  EXPECT_EQ(world.condition("BelowSize").status, "False");
}

TEST(Sizes, ScoutsHoldNodesOnlyForASaveThatIsNear) {
  World world(elasticWith(4));
  shrinkTo(world, 2);
  world.report("worker-0", checkpointAt(1));
  offerRoom(world, 4);
  world.pass(16min);
  EXPECT_EQ(world.wanted(), "worker-0 worker-1") << "no save came";
  world.finishDeletions();
  world.pass(44min);
  world.report("worker-0", checkpointAt(2));
  world.pass(17min);
  offerRoom(world, 4);
  EXPECT_EQ(world.wanted(), "worker-0 worker-1") << "the next is 43 minutes off";
  world.finishDeletions();
  world.pass(41min);
  offerRoom(world, 4);
  world.pass(2min);
  world.report("worker-0", checkpointAt(3));
  offerRoom(world, 4);
  EXPECT_EQ(workersOf(world), 4);
}

TEST(Sizes, OnlyACreateThatLacksQuotaShrinksAJob) {
  for (const auto& [refusal, shrinks] : {std::pair{"exceeded quota: gpus", true}, {"the connection was cut", false}}) {
    World world(elasticWith(4));
    world.job.status.records.attempt.pods.allCreated = false;
    world.pods.erase(PodId(world.pod("worker-3").id));
    world.createError = {.message = refusal, .isOverQuota = shrinks};
    shrinkTo(world, 3);
    EXPECT_EQ(workersOf(world), shrinks ? 2 : 4) << refusal;
  }
}

TEST(Sizes, APodWithNoSchedulersVerdictDoesNotShrinkAJob) {
  World world(elasticWith(4));
  offerRoom(world, 3);
  world.pod("worker-3").obstacle.reset();
  world.pass(2min);
  EXPECT_EQ(world.status().attempt, 1);
  EXPECT_FALSE(world.status().records.sizing.next);
}

TEST(Sizes, TheMinuteDoesNotBeginBeforeAPodIsFoundToLackRoom) {
  World world(elasticWith(4));
  world.pass(9s);
  offerRoom(world, 2);
  world.pass(59s);
  EXPECT_EQ(world.status().attempt, 1);
  world.pass(2s);
  offerRoom(world, 2);
  EXPECT_EQ(workersOf(world), 2);
}

TEST(Sizes, ANodeOnWhichAWorkerCannotStartIsNoRoom) {
  World world(elasticWith(2));
  stickOnSecondNode(world);
  offerRoom(world, 1);
  offerRoomAndSave(world, 1);
  EXPECT_TRUE(world.status().records.attempt.isIn<stage::Running>());
  EXPECT_EQ(workersOf(world), 1);
}

TEST(Sizes, ItGrowsOntoALostNodeThatHasComeBack) {
  World world(elasticWith(2));
  loseSecondNode(world);
  offerRoomAndSave(world, 1);
  offerRoom(world, 2);
  EXPECT_EQ(workersOf(world), 2);
}

TEST(Sizes, ALostNodeThatComesBackAndCannotStartAWorkerIsNoRoom) {
  World world(elasticWith(2));
  loseSecondNode(world);
  offerRoomAndSave(world, 1);
  world.finishDeletions();
  stickOnSecondNode(world);
  offerRoom(world, 1);
  world.pass(6min);
  offerRoomAndSave(world, 3);
  EXPECT_TRUE(world.status().records.attempt.isIn<stage::Running>());
  EXPECT_EQ(workersOf(world), 1);
}

TEST(Sizes, ScoutsGiveBackNodesThatAreTooFew) {
  World world(elasticWith(4));
  shrinkTo(world, 2);
  world.report("worker-0", checkpointAt(1));
  offerRoom(world, 3);
  world.pass(31s);
  EXPECT_EQ(world.wanted(), "worker-0 worker-1");
  world.finishDeletions();
  world.pass(21s);
  EXPECT_EQ(world.wanted(), "worker-0 worker-1 worker-4 worker-5");
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(Sizes, RoomThatComesAndGoesIsTriedEverLessOften) {
  World world(elasticWith(4));
  shrinkTo(world, 2);
  const Time start = world.now;
  for (int step = 1; world.now < start + 4h; ++step) {
    world.report("worker-0", checkpointAt(step));
    // The scouts find room, and the workers that follow them never do.
    if (workersOf(world) == 2 && world.status().phase == Phase::Running) {
      offerRoom(world, 4);
      world.pass(30s);
    } else {
      shrinkTo(world, 2);
    }
  }
  EXPECT_EQ(world.status().records.sizing.relapses, 6);
}

TEST(Sizes, AJobThatIsScaledDownToTheSizeThatItHasGetsItsSpares) {
  const auto withSpare = [](int replicas) {
    return TrainedWorld::patched(
        fmt::format(R"({{"roles": {{"worker": {{"replicas": {}, "sizes": [2, 4], "spares": 1}}}}}})", replicas));
  };
  World world(withSpare(4));
  shrinkTo(world, 2);
  EXPECT_EQ(world.condition("SparesReady").reason, "ShortOfNodes");
  world.edit(withSpare(2));
  EXPECT_EQ(world.status().attempt, 2);
  EXPECT_EQ(world.status().records.standbys.pods.size(), 1);
  EXPECT_NE(world.condition("SparesReady").reason, "ShortOfNodes");
}

TEST(Sizes, ScalingWaitsForASaveButNotForEver) {
  World world(elasticWith(2));
  world.startAll();
  world.report("worker-0", checkpointAt(1));
  world.pass(1min);
  world.edit(elasticWith(4));
  world.pass(119s);
  EXPECT_EQ(world.wanted(), "worker-0 worker-1");
  world.edit(elasticWith(2));
  world.pass(1min);
  world.edit(elasticWith(1));
  world.pass(119s);
  EXPECT_TRUE(world.status().records.attempt.isIn<stage::Running>());
  world.pass(2s);
  EXPECT_EQ(world.status().phase, Phase::Restarting);
  world.finishDeletions();
  EXPECT_EQ(world.status().phase, Phase::Restarting);
  EXPECT_EQ(world.wanted(), "worker-0");
  EXPECT_EQ(world.status().restarts, 0);
}

}  // namespace
}  // namespace trainingjob
