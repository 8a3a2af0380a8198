#include <gmock/gmock.h>

#include "base/json.h"
#include "controller/faulty_nodes.h"
#include "support/manual_loop.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::HasSubstr;

// The chief runs, and the worker has not started.
struct HalfStarted : World {
  HalfStarted() : World(R"({"roles": {"chief": {}}, "recovery": {"maxRestarts": 0}})") {
    pod("worker-0").node = "n2";
    startAll();
  }
};

TEST(StuckPods, TheNewestTellingEventDecides) {
  const std::vector<std::tuple<std::vector<std::string>, std::string, bool>> cases{
      {{"Scheduled", "FailedMount"}, "FailedMount", false}, {{"FailedMount", "Pulling", "DNSConfigForming"}, "", true},
      {{"Pulling", "Failed", "BackOff"}, "", false},        {{"Failed", "BackOff", "Pulling"}, "", true},
      {{"FailedCreatePodSandBox", "Started"}, "", false},   {{}, "", false},
      {{"Pulled", "Started", "FailedMount"}, "", false},    {{"Pulling", "FailedMount"}, "", true},
  };
  for (const auto& [reasons, obstacle, advancing] : cases) {
    Json items = Json::array();
    for (const std::string& reason : reasons)
      items.insert(items.begin(),
                   Json{{"reason", reason}, {"metadata", {{"resourceVersion", std::to_string(items.size() + 9)}}}});
    const StartWatch watch = startWatchFromEvents({{"items", items}}, Time());
    EXPECT_EQ(watch.obstacle.value_or(Explanation{}).reason, obstacle) << items;
    EXPECT_EQ(watch.advancing, advancing) << items;
  }
}

TEST(StuckPods, TheNodesAreGivenBackAndTheNodeIsSuspectedUnlessASecretIsMissing) {
  for (const std::string words : {"secret \"keys\" not found", "rpc error: the CSI driver timed out"}) {
    HalfStarted world;
    world.startEvents["worker-0"].obstacle = {"FailedMount", words};
    EXPECT_EQ(world.sleep(), 10s);
    EXPECT_THAT(world.condition("Running").message, HasSubstr(words));
    EXPECT_EQ(world.sleep(), 590s);
    EXPECT_EQ(world.wanted(), "");
    EXPECT_EQ(world.status().records.recovery.suspectNodes.contains("n2"), words.starts_with("rpc"));
    EXPECT_LT(world.eventReads, 20);
  }
}

TEST(StuckPods, ALargeJobReadsFewEvents) {
  World world(R"({"roles": {"worker": {"replicas": 500}}})");
  for (auto& [id, pod] : world.pods) pod.node = "n";
  for (int second = 0; second < 100; ++second) world.pass(1s);
  EXPECT_THAT(world.eventReads, testing::AllOf(testing::Gt(40), testing::Le(80)));
}

TEST(LatePeers, ARankThatGivesUpOnAPeerWithNoNodeSpendsNoLimit) {
  World world(R"({"roles": {"chief": {}}, "recovery": {"maxRestarts": 0}})");
  for (int attempt = 1; attempt < 20; ++attempt) {
    world.pod("chief-0").node = "n1";
    world.pod("worker-0").obstacle = {"Unschedulable", "Insufficient nvidia.com/gpu"};
    world.exit("chief-0", 1, "RuntimeError: gave up\n");
    EXPECT_THAT(world.condition("Running").message, HasSubstr("worker-0 had not started (Insufficient"));
    EXPECT_LE(world.sleep(), 65s);
    EXPECT_EQ(world.status().attempt, attempt + 1);
  }
}

TEST(LatePeers, ASlipOfThePenFailsTheJobAllTheSame) {
  HalfStarted world;
  world.pod("worker-0").obstacle = {"ErrImagePull", "no such image"};
  world.exit("chief-0", 1, "NameError: name 'modle' is not defined\n");
  EXPECT_EQ(world.status().phase, Phase::Failed);
}

TEST(LatePeers, ASlowPullIsLeftToFinishButExcusesABugOnlyAFewTimes) {
  World world(R"({"roles": {"chief": {}}, "recovery": {"maxRestarts": 0}})");
  world.startEvents["worker-0"].advancing = true;
  for (int attempt = 1; attempt <= 4; ++attempt) {
    ASSERT_EQ(world.status().attempt, attempt);
    for (auto& [id, pod] : world.pods) pod.node = "n1";
    world.pod("chief-0").startedAt = world.now;
    world.pass(5min);
    world.exit("chief-0", 1, "RuntimeError: gave up\n");
    world.pass(1h);
    ASSERT_EQ(world.wanted(), "worker-0");
    world.pod("worker-0").running = true;
    world.pod("worker-0").startedAt = world.now;
    world.settle();
    world.finishDeletions();
    world.sleep();
  }
  EXPECT_EQ(world.status().phase, Phase::Failed);
}

TEST(LatePeers, AnInitContainerThatWaitsForTheFailedRankIsNotAwaitedForEver) {
  World world(R"({"roles": {"chief": {}}, "recovery": {"maxRestarts": 0}})");
  for (const Duration patience : {10min, 20min, 40min, 0min}) {
    for (auto& [id, pod] : world.pods) pod.node = "n1";
    world.pod("worker-0").initializing = true;
    world.pod("chief-0").startedAt = world.now;
    world.pass(12s);
    world.exit("chief-0", 1, "KeyError: 'x'\n");
    if (patience == 0s) break;
    world.pass(patience - 2s);
    EXPECT_THAT(world.condition("Running").message, HasSubstr("chief-0 has failed meanwhile"));
    world.pass(2s);
    world.finishDeletions();
    world.sleep();
  }
  world.finishDeletions();
  EXPECT_EQ(world.status().phase, Phase::Failed);
}

TEST(StuckPods, AReplacementThatCannotStartIsMadeAgainWhileTheOthersTrain) {
  World world(R"({"roles": {"chief": {}, "worker": {"onFailure": "RestartReplica"}}})");
  world.startAll();
  world.exit("worker-0", 1);
  world.pod("worker-0").node = "n2";
  world.pod("worker-0").obstacle = {"ErrImagePull", "no space left"};
  world.pass(11min);
  EXPECT_EQ(world.status().records.attempt.timesReplaced({Role::Worker, 0}), 2);
  EXPECT_TRUE(world.status().attempt == 1 && world.status().records.recovery.suspectNodes.contains("n2"));
}

TEST(FaultyNodes, BindOneNamespaceForHalfAnHour) {
  World world;
  world.job.status.failures = {{.node = "n1", .cause = Cause::Hardware, .time = world.now},
                               {.node = "n2", .cause = Cause::Unknown, .time = world.now}};
  kube::ManualLoop loop;
  const NodeCache cache(loop, [](const std::string&) {});
  FaultyNodes nodes(cache);
  EXPECT_EQ(nodes.learnFrom(world.job, world.now).size(), 1);
  EXPECT_EQ(nodes.learnFrom(world.job, world.now).size(), 0);
  EXPECT_EQ(nodes.of("team", world.now + 29min), (FaultyNodes::Times{{"n1", world.now}}));
  EXPECT_TRUE(nodes.of("other", world.now).empty());
  EXPECT_TRUE(nodes.of("team", world.now + 30min).empty());
}

TEST(FaultyNodes, OnlyAPodThatWasPlacedAfterTheFaultIsMoved) {
  for (const Duration placedAfter : {-10s, 0s}) {
    World world(R"({"recovery": {"maxRestarts": 0}})");
    world.startAll();
    world.faultyNodes["node-0"] = world.now - placedAfter;
    world.settle();
    world.finishDeletions();
    EXPECT_EQ(world.status().attempt, placedAfter == 0s ? 2 : 1);
    // As one does that names its node.
    world.startAll();
    EXPECT_EQ(world.status().phase, Phase::Running);
  }
}

}  // namespace
}  // namespace trainingjob
