#include <gmock/gmock.h>

#include "launch/launch.h"
#include "progress/command_state.h"
#include "progress/goodput.h"
#include "support/trained_world.h"

namespace trainingjob {
namespace {

// Its spare is ready, and is called worker-3 whatever rank it takes.
struct WithSpare : TrainedWorld {
  explicit WithSpare(const std::string& patch = R"({"framework": "PyTorch", "roles": {"worker": {"spares": 1}}})")
      : TrainedWorld(patch) {
    startAll();
    obey();
  }
  void scaleTo(int workers) {
    edit(
        patched(dumpJson({{"framework", "PyTorch"}, {"roles", {{"worker", {{"replicas", workers}, {"spares", 1}}}}}})));
  }
  void lose(const std::string& name) {
    markDeleted(pod(name));
    settle();
    obey();
    finishDeletions();
    obey();
  }
  std::map<std::string, std::string> variablesOf(PodIdentity identity) const {
    const RunValues run = runValuesOf(status());
    identity.replica = replicaIn(identity, run).value();
    const Variables variables = runVariables(identity, run);
    return {variables.begin(), variables.end()};
  }
};

TEST(Spares, AWorkerBeyondASmallerSizeIsNotTakenForOne) {
  WithSpare world;
  world.scaleTo(2);
  for (const char* name : {"worker-0", "worker-1"}) world.markExited(world.pod(name), 143);
  world.pass(10s);
  EXPECT_EQ(world.status().attempt, 1);
  world.finishDeletions();
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(Spares, ScalingInTheMiddleOfARestartTakesNoKeptWorkerForOne) {
  WithSpare world;
  world.markDeleted(world.pod("worker-1"));
  world.settle();
  world.scaleTo(2);
  world.obey();
  world.finishDeletions();
  ASSERT_EQ(world.status().attempt, 2);
  EXPECT_EQ(world.directiveOf("worker-2"), (Directive{Directive::Order::Run, 2}));
  EXPECT_EQ(world.status().failures.size(), 1);
}

TEST(Spares, OneTakesTheRankOfALostWorkerAndAnotherIsMade) {
  WithSpare world;
  const PodIdentity spare = identityOf(world.job, world.pod("worker-3").id, "");
  const PodIdentity peer = identityOf(world.job, world.pod("worker-1").id, "");
  EXPECT_EQ(world.directiveOf("worker-3").order, Directive::Order::Hold);
  EXPECT_FALSE(replicaIn(spare, runValuesOf(world.status())));
  world.lose("worker-0");
  EXPECT_EQ(world.directiveOf("worker-3"), (Directive{Directive::Order::Run, 2}));
  EXPECT_EQ(world.wanted(), "worker-1 worker-2 worker-3 worker-4");
  EXPECT_EQ(world.variablesOf(spare).at("RANK"), "0");
  EXPECT_EQ(world.variablesOf(spare).at("TRAINING_INDEX"), "0");
  EXPECT_THAT(world.variablesOf(peer).at("MASTER_ADDR"), testing::StartsWith("worker-3-a1."));
}

TEST(Spares, OneStartsAsSoonAsTheLostWorkersSupervisorSaysThatItHasStopped) {
  WithSpare world;
  world.markDeleted(world.pod("worker-1"));
  world.settle();
  world.obey();
  EXPECT_EQ(world.status().attempt, 1);
  recordProcess({1, ProcessReport::State::Stopped}, world.now, world.pod("worker-1"));
  world.settle();
  EXPECT_EQ(world.directiveOf("worker-3"), (Directive{Directive::Order::Run, 2}));
}

TEST(Spares, ALoneWorkerHasOneToo) {
  WithSpare world(R"({"roles": {"worker": {"replicas": 1, "spares": 1}}})");
  world.lose("worker-0");
  EXPECT_EQ(world.directiveOf("worker-1"), (Directive{Directive::Order::Run, 2}));
}

TEST(Spares, TheJobNeverWaitsForOne) {
  TrainedWorld unplaced(R"({"roles": {"worker": {"spares": 1}}})");
  EXPECT_EQ(unplaced.status().phase, Phase::Running);
  unplaced.restartAfter("worker-1");
  EXPECT_EQ(unplaced.status().attempt, 2);

  WithSpare dying;
  dying.markDeleted(dying.pod("worker-3"));
  dying.failInPlace("worker-1");
  dying.obey();
  EXPECT_EQ(dying.directiveOf("worker-1"), (Directive{Directive::Order::Run, 2}));
}

TEST(Spares, OneThatKeepsDyingIsMadeEverMoreSlowlyAndFailsNothing) {
  WithSpare world;
  world.frozen = {"worker-0", "worker-1", "worker-2"};
  for (int second = 0; second < 600; ++second) {
    for (const Standby& spare : world.status().records.standbys.pods) world.markExited(world.pods.at(podOf(spare)), 1);
    world.pass(1s);
  }
  EXPECT_THAT(world.status().records.standbys.losses, testing::AllOf(testing::Gt(5), testing::Lt(12)));
  EXPECT_TRUE(world.status().failures.empty());
  EXPECT_LE(world.pods.size(), 4);
}

TEST(Spares, TheyGoWithTheJobAndCountAgainstItsGoodput) {
  WithSpare world;
  world.pass(300s);
  world.obey();
  world.train();
  EXPECT_NEAR(goodputRatio(world.status(), world.now, world.now).value(), 0.75, 0.01);
  world.edit(TrainedWorld::patched(R"({"framework": "PyTorch", "roles": {"worker": {"spares": 1}}, "suspend": true})"));
  EXPECT_EQ(world.wanted(), "");
  EXPECT_EQ(world.status().records.goodput.spareSeconds, 100s);
}

TEST(Spares, AJobInAQueueOfKueueGetsNoneAndIsToldSo) {
  const TrainedWorld world(R"({"roles": {"worker": {"spares": 1}}})", "team");
  EXPECT_EQ(world.wanted(), "worker-0 worker-1 worker-2");
  EXPECT_EQ(world.condition("SparesReady").reason, "Queued");
}

}  // namespace
}  // namespace trainingjob
