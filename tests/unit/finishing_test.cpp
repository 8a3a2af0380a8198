#include <gmock/gmock.h>

#include "support/world.h"

namespace trainingjob {
namespace {

using testing::HasSubstr;

const std::string kPyTorch = R"({"framework": "PyTorch", "roles": {"chief": {}}})";

TEST(Finishing, WorkersHaveGraceOnlyWhereTheyAreExpectedToEnd) {
  const std::vector<std::pair<std::string, Duration>> cases{
      {kPyTorch, 300s},
      {R"({"roles": {"chief": {}}})", 0s},
      {R"({"framework": "TensorFlow", "roles": {"chief": {}, "ps": {}}})", 0s},
      {R"({"roles": {"chief": {}, "ps": {}}, "completion": {"workerGraceSeconds": 7}})", 7s},
      {R"({"roles": {"chief": {}, "evaluator": {}}})", 600s}};
  for (const auto& [spec, grace] : cases) {
    World world(spec);
    world.startAll();
    world.exit("chief-0", 0);
    world.finishDeletions();
    EXPECT_EQ(world.status().phase, grace > 0s ? Phase::Completing : Phase::Succeeded) << spec;
    EXPECT_EQ(world.sleep(), grace) << spec;
    world.finishDeletions();
    EXPECT_EQ(world.status().phase, Phase::Succeeded) << spec;
    EXPECT_EQ(world.wanted(), "") << spec;
  }
}

TEST(Finishing, AnExitThatTheKubeletLaterCallsAnEvictionIsNoSuccess) {
  World world;
  world.startAll();
  Pod& chief = world.pod("worker-0");
  world.markExited(chief, 0);
  chief.terminal = false;
  world.pass(1s);
  EXPECT_EQ(world.status().phase, Phase::Running);
  chief.terminal = true;
  chief.exit->unprompted = false;
  chief.disruption = {"TerminationByKubelet", "The node was low on memory"};
  world.settle();
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(Finishing, ABareExit0BesideASidecarWaitsForTheKubelet) {
  World world;
  world.startAll();
  world.pod("worker-0").sidecarsRunning = true;
  world.exit("worker-0", 0);
  EXPECT_EQ(world.status().phase, Phase::Running);
  EXPECT_EQ(world.sleep(), 5s);
  EXPECT_TRUE(world.pod("worker-0").exit->confirmed);
  world.finishDeletions();
  EXPECT_EQ(world.status().phase, Phase::Succeeded);
}

TEST(Finishing, ANativeSidecarThatUsesItsWholeGraceCastsNoDoubt) {
  World world;
  world.startAll();
  Pod& chief = world.pod("worker-0");
  chief.grace = 10min;
  world.markExited(chief, 0);
  chief.terminal = false;
  for (int minute = 0; minute < 10; ++minute) world.pass(1min);
  chief.terminal = true;
  world.settle();
  EXPECT_EQ(std::pair(world.status().phase, world.status().attempt), std::pair(Phase::Succeeded, 1));
}

// The chief may have exited 0 only because that peer had died, of which a node without power tells nothing.
TEST(Finishing, ABareJobIsNoSuccessIfANodeIsLostBeforeItsKubeletHasSpoken) {
  for (const bool reachedItsLastStep : {false, true}) {
    World world(R"({"roles": {"chief": {}}})");
    world.startAll();
    world.report("chief-0",
                 reachedItsLastStep ? R"({"step": 10, "totalSteps": 10})" : R"({"step": 4, "totalSteps": 10})");
    world.exit("chief-0", 0);
    world.pass(50s);
    world.pod("worker-0").unreachableSince = world.now;
    world.settle();
    EXPECT_EQ(world.status().phase == Phase::Succeeded, reachedItsLastStep);
    EXPECT_EQ(world.status().records.attempt.isStoppedFor(StopReason::ExitInDoubt), !reachedItsLastStep);
  }
}

TEST(Finishing, AnExit0IsDoubtedOnlyIfAPeerMayHaveVanishedUnseen) {
  struct Case {
    bool mayHaveMissedAPod;
    std::optional<Duration> peerCreatedAfter;
    Duration exitAfter;
    bool believed;
  };
  for (const Case& each : {Case{true, std::nullopt, 1min, false}, Case{true, 58s, 1min, false},
                           Case{true, 20s, 2min, true}, Case{true, 4s, 1min, true}, Case{true, 1s, 2s, true},
                           Case{false, std::nullopt, 1min, true}, Case{false, 58s, 1min, true}}) {
    World world(R"({"roles": {"chief": {}}})");
    world.mayHaveMissedAPod = each.mayHaveMissedAPod;
    world.job.status.records.attempt.pods.allCreated = false;
    world.pod("worker-0").createdAt += each.peerCreatedAfter.value_or(0s);
    if (!each.peerCreatedAfter) world.pods.erase(PodId(world.pod("worker-0").id));
    Pod& chief = world.pod("chief-0");
    world.now += each.exitAfter;
    world.markExited(chief, 0);
    chief.exit->startedAt = chief.createdAt + std::min<Duration>(5s, each.exitAfter - 1s);
    world.settle();
    world.finishDeletions();
    EXPECT_EQ(world.status().phase == Phase::Succeeded, each.believed);
    EXPECT_EQ(world.status().attempt, each.believed ? 1 : 2);
    EXPECT_EQ(std::ranges::count(world.eventReasons, "ExitInDoubt"), each.believed ? 0 : 1);
    EXPECT_EQ(world.status().restarts, 0);
  }
}

TEST(Finishing, AnExit0AfterAPeersFailureIsNoSuccess) {
  for (const Duration gap : {0s, 3s}) {
    World world(kPyTorch);
    world.startAll();
    world.markExited(world.pod("worker-0"), 1);
    world.now += gap;
    world.exit("chief-0", 0);
    EXPECT_EQ(world.status().attempt, 2);
    EXPECT_EQ(world.status().failures.at(0).replica.name(), "worker-0");
  }
}

TEST(Finishing, AnExit0BesideAPeerThatTurnsOutEvictedIsNoSuccess) {
  World world(R"({"roles": {"chief": {}}})");
  world.startAll();
  Pod& worker = world.pod("worker-0");
  world.markExited(worker, 0);
  worker.terminal = false;
  world.exit("chief-0", 0);
  EXPECT_EQ(world.status().phase, Phase::Running);
  worker.terminal = true;
  worker.exit->unprompted = false;
  worker.disruption = {"TerminationByKubelet", "The node is shutting down"};
  world.settle();
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(Finishing, APeerThatMerelyLostTheFinishedChiefDoesNotUndoItsWork) {
  World world(kPyTorch);
  world.startAll();
  world.markExited(world.pod("worker-0"), 1, kLostPeer);
  world.exit("chief-0", 0);
  EXPECT_EQ(world.status().phase, Phase::Succeeded);
}

TEST(Finishing, AnEarlierFailureThatIsSeenLateWithdrawsTheSuccess) {
  World world(kPyTorch);
  world.startAll();
  world.exit("chief-0", 0);
  world.markExited(world.pod("worker-0"), 1);
  world.pod("worker-0").exit->time -= 2s;
  world.settle();
  EXPECT_EQ(world.status().phase, Phase::Restarting);
}

TEST(Finishing, APodThatWasStoppedAfterAWithdrawnSuccessIsNotBlamed) {
  World world(R"({"roles": {"chief": {}, "worker": {"replicas": 2}, "evaluator": {}}})");
  world.startAll();
  world.exit("chief-0", 0);
  ASSERT_EQ(world.wanted(), "evaluator-0");
  world.markExited(world.pod("worker-1"), 1);
  world.pod("worker-1").exit->unprompted = true;
  world.settle();
  EXPECT_EQ(world.status().failures.at(0).replica.name(), "worker-1");
}

TEST(Finishing, AFailureInTheGraceIsNamedAndNotRestarted) {
  World world(kPyTorch);
  world.startAll();
  world.exit("chief-0", 0);
  world.pods.erase(world.pod("chief-0").id);
  world.pass(2s);
  world.exit("worker-0", 4);
  EXPECT_THAT(world.condition("Succeeded").message, HasSubstr("worker-0 failed with exit code 4"));
}

TEST(Finishing, TheChiefsExitOutranksASuspensionSeenWithIt) {
  World world;
  world.startAll();
  world.markExited(world.pod("worker-0"), 0);
  world.edit(R"({"suspend": true})");
  EXPECT_EQ(world.status().phase, Phase::Succeeded);
}

TEST(TimeLimits, TheDeadlineSkipsTimeSuspendedAndTheTtlFollowsIt) {
  const std::string limits = R"("activeDeadlineSeconds": 100, "ttlSecondsAfterFinished": 50)";
  World world("{" + limits + "}");
  world.pass(30s);
  world.edit(R"({"suspend": true, )" + limits + "}");
  world.pass(1h);
  world.edit("{" + limits + "}");
  EXPECT_EQ(world.sleep(), 70s);
  EXPECT_EQ(world.condition("Failed").reason, "DeadlineExceeded");
  EXPECT_EQ(world.wanted(), "");
  EXPECT_FALSE(world.jobDeleted);
  EXPECT_EQ(world.sleep(), 50s);
  EXPECT_TRUE(world.jobDeleted);
}

TEST(Finishing, AChiefsExitWaitsForTheAnswerToAPeersCreate) {
  World world(R"({"roles": {"worker": {"replicas": 2}}})");
  world.createsInFlight = true;
  world.job.status.records.attempt.pods.allCreated = false;
  world.pods.erase(world.pod("worker-1").id);
  world.exit("worker-0", 0);
  EXPECT_FALSE(world.status().finished());
  world.createsInFlight = false;
  world.settle();
  EXPECT_EQ(world.status().phase, Phase::Succeeded);
}

}  // namespace
}  // namespace trainingjob
