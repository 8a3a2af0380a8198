#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "lifecycle/status/write_policy.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::ElementsAre;

const std::string kPair = R"({"roles": {"chief": {}}})";

TEST(Restarts, BackOffAndEndWithoutProgress) {
  World world;
  std::vector<Duration> delays;
  for (world.crash(); !world.status().finished(); world.crash()) delays.push_back(world.backOff());
  EXPECT_THAT(delays, ElementsAre(0s, 5s, 10s));
  EXPECT_EQ(world.condition("Failed").reason, "NoProgress");
  EXPECT_EQ(world.status().restarts, 3);
}

TEST(Restarts, AJobThatIsAppliedAgainWaitsForTheOldPodsUnlessTheirNodeIsLost) {
  for (const bool lost : {false, true}) {
    World old;
    old.startAll();
    for (auto& [id, pod] : old.pods) old.markDeleted(pod);
    World world(R"({"suspend": true})");
    world.predecessors = {.pods = {&old.pods}};
    world.edit(R"({"suspend": false})");
    EXPECT_EQ(world.status().phase, Phase::Pending);
    EXPECT_EQ(world.condition("Running").reason, "AwaitingPredecessor");
    EXPECT_EQ(world.wanted(), "");
    if (lost) {
      world.backOff();
      EXPECT_EQ(world.now, *old.pod("worker-0").graceEnd + 300s);
    } else {
      for (auto& [id, pod] : old.pods) old.markExited(pod, 143);
      world.settle();
    }
    EXPECT_EQ(world.status().attempt, 1);
    EXPECT_EQ(std::ranges::count(world.eventReasons, "PodGivenUp"), lost ? 1 : 0);
  }
}

TEST(Restarts, GoOnAtOnceForAsLongAsCheckpointsAdvance) {
  World world(R"({"recovery": {"maxRestartsWithoutProgress": 0}})");
  for (int step = 1; step <= 30; ++step) {
    world.report("worker-0", checkpointAt(step));
    world.crash();
    EXPECT_EQ(world.status().records.attempt.run.resumeFrom, fmt::format("/c/{}", step));
  }
  EXPECT_EQ(world.status().failures.size(), 10);
  // With checkpoints, steps that are not saved are no progress.
  world.report("worker-0", R"({"step": 99})");
  world.crash();
  EXPECT_EQ(world.status().phase, Phase::Failed);
}

TEST(Restarts, WithoutCheckpointsOnlyANewHighestStepIsProgress) {
  World world(R"({"recovery": {"maxRestartsWithoutProgress": 0}})");
  for (const int step : {5, 6, 6}) {
    world.report("worker-0", fmt::format(R"({{"step": {}}})", step));
    world.crash();
  }
  EXPECT_EQ(world.status().phase, Phase::Failed);
  EXPECT_EQ(world.status().attempt, 3);
}

TEST(Restarts, WithoutStepsALongRunIsProgressTwentyTimes) {
  World world(R"({"recovery": {"maxRestartsWithoutProgress": 0}})");
  for (int i = 0; i < 30 && !world.status().finished(); ++i) {
    world.startAll();
    world.pass(30min);
    world.crash();
  }
  EXPECT_EQ(world.status().restarts, 20);
}

TEST(Restarts, PreemptionsSpendNoLimitButBackOff) {
  World world(R"({"recovery": {"maxRestarts": 0, "maxRestartsWithoutProgress": 0}})");
  Duration delay{};
  for (int i = 0; i < 12; ++i) {
    world.pods.clear();
    world.settle();
    delay = world.backOff();
  }
  EXPECT_EQ(world.status().attempt, 13);
  EXPECT_EQ(delay, 5min);
}

TEST(Restarts, ASaveWhileStoppingRescuesAJobAtItsLimit) {
  World world(
      R"({"roles": {"chief": {}}, "checkpoint": {"dir": "/c"}, "recovery": {"maxRestartsWithoutProgress": 0}})");
  world.startAll();
  world.exit("worker-0", 1);
  EXPECT_EQ(world.status().phase, Phase::Running);
  world.report("chief-0", checkpointAt(7));
  world.finishDeletions();
  EXPECT_EQ(world.status().records.attempt.run.resumeFrom, "/c/7");
}

TEST(Restarts, WaitForCreatesInFlightAndForALostNodeUntilItsTimeout) {
  World world(kPair);
  world.startAll();
  world.exit("worker-0", 1);
  world.createsInFlight = true;
  EXPECT_EQ(world.sleep(), 330s);
  EXPECT_TRUE(world.pod("chief-0").gone);
  EXPECT_EQ(world.status().attempt, 1);
  world.createsInFlight = false;
  world.settle();
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(Restarts, AReplicaAloneHasItsOwnCountAndBackOff) {
  World world(R"({"roles": {"chief": {}, "worker": {"onFailure": "RestartReplica"}}})");
  world.report("chief-0", R"({"metrics": {"loss": 1}})");
  std::vector<Duration> delays;
  for (world.crash(); !world.status().finished(); world.crash()) delays.push_back(world.backOff());
  EXPECT_THAT(delays, ElementsAre(0s, 5s, 10s));
  EXPECT_EQ(world.status().attempt, 1);
  EXPECT_EQ(world.status().restarts, 0);
}

TEST(Restarts, AnEvaluatorNeverFailsTheJob) {
  for (const char* policy : {"RestartJob", "RestartReplica"}) {
    World world(fmt::format(R"({{"roles": {{"evaluator": {{"onFailure": "{}"}}}}}})", policy));
    for (int i = 0; i < 4; ++i) {
      world.crash("evaluator-0");
      world.backOff();
    }
    EXPECT_EQ(world.status().phase, Phase::Running) << policy;
    EXPECT_EQ(world.wanted(), "worker-0") << policy;
  }
}

const std::string kEvaluatorRestartsJob = R"("roles": {"chief": {}, "evaluator": {"onFailure": "RestartJob"}})";

TEST(Restarts, AnEvaluatorIsJudgedOnceItsKubeletHasSaidAll) {
  World world("{" + kEvaluatorRestartsJob +
              R"(, "recovery": {"rules": [{"logPattern": "scratch", "action": "Fail"}]}})");
  world.startAll();
  Pod& evaluator = world.pod("evaluator-0");
  world.markExited(evaluator, 137);
  evaluator.terminal = false;
  world.pass(1s);
  evaluator.terminal = true;
  evaluator.exit->unprompted = false;
  evaluator.rejection = {"Evicted", R"(Usage of EmptyDir volume "scratch" exceeds the limit "1Gi".)"};
  world.settle();
  EXPECT_EQ(world.status().phase, Phase::Running);
  EXPECT_EQ(world.wanted(), "chief-0 worker-0");
}

TEST(Restarts, AnEvaluatorWhoseEvictionAlwaysShowsLateIsAbandonedInTheEnd) {
  World world("{" + kEvaluatorRestartsJob + "}");
  for (int attempt = 1; attempt <= 4; ++attempt) {
    world.startAll();
    world.pod("evaluator-0").sidecarsRunning = true;
    world.exit("evaluator-0", 137);
    world.pod("evaluator-0").exit->unprompted = false;
    world.pod("evaluator-0").rejection = {"Evicted", R"(Usage of EmptyDir volume "scratch" exceeds the limit "1Gi".)"};
    world.finishDeletions();
    world.backOff();
  }
  EXPECT_EQ(world.status().attempt, 4);
  EXPECT_EQ(world.wanted(), "chief-0 worker-0");
}

TEST(Restarts, AnEvaluatorIsNotBlamedBesideATrainer) {
  World world("{" + kEvaluatorRestartsJob + "}");
  world.startAll();
  world.markExited(world.pod("evaluator-0"), 137);
  world.pod("evaluator-0").exit->reason = "OOMKilled";
  world.now += 1s;
  world.exit("worker-0", 1);
  world.finishDeletions();
  EXPECT_EQ(world.status().attempt, 2);
  EXPECT_EQ(world.status().failures.back().replica.name(), "worker-0");
}

TEST(Restarts, AnAttemptStoppedForAnEvaluatorRestartsThoughTheLimitsChange) {
  World world("{" + kEvaluatorRestartsJob + "}");
  world.startAll();
  world.exit("evaluator-0", 1);
  ASSERT_EQ(world.status().phase, Phase::Restarting);
  world.edit("{" + kEvaluatorRestartsJob + R"(, "recovery": {"maxRestarts": 0}})");
  world.finishDeletions();
  EXPECT_EQ(world.wanted(), "chief-0 worker-0 evaluator-0");
}

TEST(Restarts, ProgressBeforeASuspensionResetsTheCount) {
  const std::string limit = R"("recovery": {"maxRestartsWithoutProgress": 1})";
  World world("{" + limit + "}");
  world.crash();
  world.report("worker-0", checkpointAt(1));
  world.edit(R"({"suspend": true, )" + limit + "}");
  world.edit("{" + limit + "}");
  world.crash();
  EXPECT_EQ(world.status().attempt, 4);
}

TEST(Restarts, ACheckpointOutsideAnEditedDirectoryIsNotResumedFrom) {
  World world(R"({"checkpoint": {"dir": "/c"}})");
  world.report("worker-0", checkpointAt(1));
  world.edit(R"({"checkpoint": {"dir": "/new", "resumeFrom": "/start"}})");
  EXPECT_EQ(world.status().records.attempt.run.resumeFrom, "/start");
}

TEST(Restarts, AGivenUpPodThatAFinalizerKeepsDoesNotHoldTheJob) {
  World world(kPair);
  world.startAll();
  world.exit("worker-0", 1);
  world.pod("chief-0").forceDeleted = true;
  EXPECT_EQ(world.sleep(), 330s);
  EXPECT_EQ(world.wanted(), "chief-0 worker-0");
}

TEST(Restarts, ATemplateThatHasRunIsNotCalledInvalid) {
  World world;
  world.createError = {"must be less than or equal to the limit", /*permanent=*/true};
  world.crash();
  EXPECT_EQ(world.status().phase, Phase::Restarting);
  EXPECT_EQ(world.condition("Running").reason, "CreateRefused");
}

TEST(Restarts, ReplicasThatFallWithTheGroupAreNotJudgedAlone) {
  World world(R"({"roles": {"chief": {}, "worker": {"onFailure": "RestartReplica"}}, "recovery": {"maxRestarts": 0}})");
  world.startAll();
  world.pod("chief-0").gone = true;
  world.exit("worker-0", 1);
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(Restarts, ADefaultFromANewerCrdDoesNotDisturbARunningAttempt) {
  World world;
  world.job.spec.fingerprint = "with-the-default";
  world.settle();
  ++world.job.generation;
  world.settle();
  EXPECT_EQ(world.status().attempt, 1);
}

TEST(WritePolicy, OnlyDecisionsAndCheckpointsAreUrgent) {
  World world(R"({"roles": {"worker": {"replicas": 3}}})");
  const auto urgencyOfNext = [&](const auto& change) {
    const Status before = world.status();  // NOLINT(performance-unnecessary-copy-initialization): it is changed next
    change();
    return urgencyOf(before, world.status());
  };
  world.job.status.records.attempt.pods.allCreated = false;
  EXPECT_EQ(urgencyOfNext([&] { world.settle(); }), Urgency::Soon);
  EXPECT_EQ(urgencyOfNext([&] { world.startAll(); }), Urgency::Now);
  world.report("worker-0", R"({"metrics": {"loss": 1}})");
  EXPECT_EQ(urgencyOfNext([&] { world.pass(1h); }), Urgency::None);
  EXPECT_EQ(urgencyOfNext([&] { world.report("worker-0", R"({"step": 1})"); }), Urgency::Progress);
  EXPECT_EQ(urgencyOfNext([&] { world.exit("worker-1", 0); }), Urgency::Counts);
  EXPECT_EQ(urgencyOfNext([&] { world.report("worker-0", checkpointAt(1)); }), Urgency::Now);
}

void disturb(World& world, std::mt19937& random) {
  if (world.pods.empty()) return;
  Pod& pod = std::next(world.pods.begin(), static_cast<int>(random() % world.pods.size()))->second;
  const auto choice = random() % 8;
  if (choice < 2 && pod.running && !pod.gone) world.markExited(pod, static_cast<int>(choice));
  if (choice == 2) world.markDeleted(pod);
  if (choice == 3) world.startAll();
  if (choice == 4) world.finishDeletions();
  // A new leader does not know of the pods that are gone.
  if (choice == 5) std::erase_if(world.pods, [](const auto& entry) { return entry.second.gone; });
}

TEST(Lifecycle, KeepsItsPromisesUnderRandomEvents) {
  const std::string roles =
      R"("framework": "TensorFlow", "roles": {"chief": {}, "ps": {"onFailure": "RestartReplica"}, "evaluator": {}})";
  int succeeded = 0;
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    World world("{" + roles + "}");
    std::set<int> cleanChiefExits;
    for (int event = 0; event < 100 && !world.status().finished(); ++event) {
      disturb(world, random);
      if (random() % 20 == 0) world.edit(fmt::format(R"({{"suspend": {}, {}}})", !world.job.spec.suspend, roles));
      for (const auto& [id, pod] : world.pods) {
        if (id.replica.role == Role::Chief && pod.exit && pod.exit->code == 0 && pod.exit->unprompted)
          cleanChiefExits.insert(id.attempt);
      }
      world.pass(Seconds(random() % 20));
      std::set<int> attempts;
      std::set<Replica> replicas;
      for (const auto& [id, pod] : world.pods) {
        if (!pod.holdsCompute()) continue;
        attempts.insert(id.attempt);
        ASSERT_TRUE(replicas.insert(id.replica).second);
      }
      ASSERT_LE(attempts.size(), 1);
    }
    if (world.status().finished() || world.job.spec.suspend) {
      ASSERT_EQ(world.wanted(), "");
    }
    if (world.status().phase != Phase::Succeeded) continue;
    ASSERT_TRUE(cleanChiefExits.contains(world.status().attempt));
    ++succeeded;
  }
  EXPECT_GT(succeeded, 0);
}

TEST(Restart, WaitsForAPodThatAnEditOfItsLabelsHasHidden) {
  World world(R"({"roles": {"worker": {"replicas": 2}}})");
  world.startAll();
  world.hiddenPods = {world.pod("worker-1").id};
  world.pod("worker-1").gone = true;
  world.settle();
  world.finishDeletions();
  world.pass(1h);
  EXPECT_EQ(world.status().attempt, 1);
  world.hiddenPods.clear();
  world.settle();
  EXPECT_EQ(world.status().attempt, 2);
}

}  // namespace
}  // namespace trainingjob
