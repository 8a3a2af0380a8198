#include <gmock/gmock.h>

#include "base/json.h"
#include "controller/faulty_nodes.h"
#include "support/manual_loop.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

const std::string kError803 =
    "RuntimeError: Error 803: system has unsupported display driver / cuda driver combination\n";

void failOn(World& world, const std::string& node, const std::string& log = kError803, int code = 1) {
  world.startAll();
  world.pod("worker-0").node = node;
  world.exit("worker-0", code, log);
  world.finishDeletions();
}

const ByName<Time>& bansOf(const World& world) { return world.status().records.recovery.avoidedNodes; }

TEST(NodeBans, TheSameErrorFromASecondNodeBeforeAnyStepIsTheJobsFault) {
  World world;
  kube::ManualLoop loop;
  const NodeCache nodes(loop, [](const std::string&) {});
  FaultyNodes faulty(nodes);
  failOn(world, "a");
  faulty.learnFrom(world.job, world.now);
  const Job other = world.job;
  EXPECT_THAT(faulty.of(other.ns, world.now), ElementsAre(Key("a")));

  failOn(world, "b");
  faulty.learnFrom(world.job, world.now);
  EXPECT_EQ(world.condition("Failed").reason, "FailsOnEveryNode");
  EXPECT_THAT(faulty.of(other.ns, world.now), IsEmpty());
  EXPECT_TRUE(faulty.clearedFor(other, world.now).contains("a"));
}

TEST(NodeBans, TwoBrokenNodesDoNotEndASoundJob) {
  const std::string ecc = "RuntimeError: CUDA error: uncorrectable ECC error encountered\n";
  for (const auto& [first, second] : {std::pair(kError803, kError803), {kError803, ecc}, {ecc, ecc}}) {
    World world;
    world.startAll();
    if (second == kError803) world.report("worker-0", R"({"step": 5})");
    failOn(world, "a", first);
    failOn(world, "b", second);
    EXPECT_FALSE(world.status().finished());
    EXPECT_THAT(bansOf(world), ElementsAre(Key("a"), Key("b")));
  }
}

TEST(NodeBans, AJobThatHasTrainedTriesOnAndLiftsItsBansOnlyAsItFails) {
  World world;
  world.startAll();
  world.report("worker-0", checkpointAt(5));
  world.crash();
  for (const std::string node : {"a", "b", "c", "d"}) {
    EXPECT_FALSE(world.status().finished() || world.status().records.recovery.nodesClearedAt);
    world.backOff();
    failOn(world, node);
  }
  EXPECT_TRUE(world.status().finished() && world.status().records.recovery.nodesClearedAt);
}

TEST(NodeBans, OneThatLeavesNoNodeGivesWayOnceAndThenStands) {
  World world;
  for (const Duration wait : {3min, 30min}) {
    failOn(world, "a");
    world.backOff();
    const Time since = world.now;
    world.pod("worker-0").obstacle = {"Unschedulable", "no node fits"};
    while (!bansOf(world).empty()) world.pass(5s);
    EXPECT_NEAR(toSeconds(world.now - since), toSeconds(wait), 10);
    world.finishDeletions();
  }
}

TEST(NodeBans, AnAdministratorsWordLiftsOnlyAnEarlierOne) {
  World world;
  world.clearedNodes["a"] = world.now - 1min;
  failOn(world, "a");
  EXPECT_THAT(bansOf(world), ElementsAre(Key("a")));
  world.clearedNodes["a"] = world.now;
  world.pass(5s);
  EXPECT_THAT(bansOf(world), IsEmpty());
}

TEST(NodeBans, ARuleCanMoveTheJobOffEachNodeThatFailsItsCheck) {
  World world(R"({"recovery": {"rules": [{"exitCodes": [9], "action": "AvoidNode"}]}})");
  failOn(world, "a", "", 9);
  failOn(world, "b", "", 9);
  EXPECT_THAT(bansOf(world), ElementsAre(Key("a"), Key("b")));
}

}  // namespace
}  // namespace trainingjob
