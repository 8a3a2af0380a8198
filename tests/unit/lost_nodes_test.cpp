#include <gmock/gmock.h>

#include "base/json.h"
#include "lifecycle/policy/directives.h"
#include "support/world.h"

namespace trainingjob {
namespace {

const std::string kFolder = R"("checkpoint": {"dir": "/c", "existing": "Ignore"})";
const std::string kUri = R"("checkpoint": {"dir": "s3://c", "existing": "Ignore"})";
const std::string kSynchronous = R"("framework": "PyTorch")";

// Two supervised workers that are heard from every five seconds, until one's node stops answering.
struct Pair : World {
  explicit Pair(const std::string& fields)
      : World(R"({"roles": {"worker": {"replicas": 2}}, "template": {"spec": {"containers": [{"command": ["t"]}]}}, )" +
              fields + "}") {
    startAll();
    for (auto& [id, each] : pods) each.supervised = true;
    progress.recordStorage({.vitals = Vitals{}}, now);
    run(10s, /*steps=*/true);
  }

  void run(Duration time, bool steps = false) {
    for (const Time end = now + time; now < end; pass(5s)) {
      for (auto& [id, each] : pods) {
        if (frozen.contains(id.replica.name())) continue;
        progress.record(id.replica, {.step = step += steps ? 1 : 0, .vitals = Vitals{}}, now);
        if (each.graceEnd) markExited(each, 143);
      }
    }
  }
  void cutOff(const std::string& replica, bool steps = false) {
    frozen.insert(replica);
    run(50s, steps);
    pod(replica).unreachableSince = now;
    settle();
  }
  void scanResult(bool afterFence, const std::string& error = "") {
    progress.recordStorage(
        {.scanResult = ScanResult{.attempt = status().attempt, .afterFence = afterFence, .fenceError = error}}, now);
    settle();
  }

  int step = 0;
};

TEST(LostNodes, AJobMovesOnAtOnceOnlyWhereTheLostPodCanDoNoHarm) {
  const std::vector<std::pair<std::string, bool>> cases{
      {kFolder, true},
      {kUri + "," + kSynchronous, true},
      {kUri, false},
      {kFolder + R"(, "recovery": {"lostNodeTimeoutSeconds": 300})", false},
      {kFolder + R"(, "recovery": {"lostNodeTimeoutSeconds": 0})", false},
  };
  for (const auto& [fields, movesOn] : cases) {
    Pair world(fields);
    world.cutOff("worker-1");
    world.run(10s);
    EXPECT_EQ(world.status().attempt, movesOn ? 2 : 1) << fields;
    EXPECT_EQ(world.status().records.recovery.fenceDueSince.has_value(), fields == kFolder) << fields;
  }
}

TEST(LostNodes, ALapsedLeaseEndsTheAttemptOnlyAfterALongerSilenceThanAShortCutMakes) {
  for (const Duration silence : {25s, 35s}) {
    Pair world(kFolder);
    world.frozen.insert("worker-1");
    world.pod("worker-1").unreachableSince = world.now;
    world.pod("worker-1").onlyItsLeaseLapsed = true;
    world.run(silence);
    EXPECT_EQ(world.status().failures.size(), silence == 35s ? 1 : 0);
  }
}

TEST(LostNodes, ASilentWorkerGetsASpareThatTakesItsRankOrGoesAgain) {
  for (const bool isLost : {true, false}) {
    Pair world(kFolder);
    world.frozen.insert("worker-1");
    world.run(5s);
    EXPECT_EQ(world.wanted(), "worker-0 worker-1");
    world.run(10s);
    ASSERT_EQ(world.wanted(), "worker-0 worker-1 worker-2");
    world.pod("worker-2").node = "idle";
    if (!isLost) world.frozen.clear();
    world.frozen.insert("worker-2");
    for (int beats = 0; beats < 8 && world.status().attempt == 1; ++beats) {
      if (isLost && beats == 2) world.pod("worker-1").unreachableSince = world.now;
      world.run(5s);
      world.obey();
    }
    EXPECT_EQ(world.wanted(), isLost ? "worker-0 worker-2" : "worker-0 worker-1");
    EXPECT_EQ(world.status().attempt, isLost ? 2 : 1);
  }
}

TEST(LostNodes, APodWhoseKubeletAloneIsDownIsGivenUpAfterItsGrace) {
  Pair world(kFolder);
  world.pod("worker-1").unreachableSince = world.now;
  world.markDeleted(world.pod("worker-1"));
  world.settle();
  world.markExited(world.pod("worker-0"), 143);
  for (int beats = 0; beats < 8 && world.status().attempt == 1; ++beats) {
    world.progress.record({Role::Worker, 1}, {.vitals = Vitals{}}, world.now);
    world.pass(5s);
    if (world.status().attempt == 1) world.markExited(world.pod("worker-0"), 143);
  }
  EXPECT_EQ(world.status().attempt, 2);
  EXPECT_TRUE(world.status().records.recovery.fenceDueSince);
}

TEST(LostNodes, WithoutAFenceAnotherRankMustHaveStopped) {
  Pair world(kUri + "," + kSynchronous);
  world.cutOff("worker-1");
  world.pass(1min);
  EXPECT_FALSE(world.pod("worker-1").gone);
  EXPECT_TRUE(directiveFor(world.job, world.pod("worker-0").id).peerLost);
  world.exit("worker-0", 137);
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(LostNodes, NoRankStartsBeforeAScanThatFollowsTheFence) {
  Pair world(kFolder);
  world.cutOff("worker-0");
  world.run(10s);
  world.startAll();
  EXPECT_EQ(directiveFor(world.job, world.pod("worker-0").id),
            (Directive{.order = Directive::Order::Scan, .attempt = 2, .fence = true}));
  world.scanResult(/*afterFence=*/false);
  EXPECT_EQ(directiveFor(world.job, world.pod("worker-1").id).order, Directive::Order::Hold);
  world.scanResult(/*afterFence=*/true, "Read-only file system");
  EXPECT_EQ(directiveFor(world.job, world.pod("worker-0").id), (Directive{Directive::Order::Run, 2}));
  EXPECT_EQ(world.condition("CheckpointWarning").reason, "NotFenced");
}

TEST(LostNodes, AGroupThatStillStepsHasLostNoRank) {
  Pair world(kFolder + "," + kSynchronous);
  world.cutOff("worker-1", /*steps=*/true);
  world.run(10min, /*steps=*/true);
  EXPECT_TRUE(world.status().failures.empty());
  world.run(30s);
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(LostNodes, ASupervisorThatReportsOrAControllerThatHasJustStartedLosesNoPod) {
  Pair heard(kFolder);
  heard.pod("worker-1").unreachableSince = heard.now;
  heard.run(1h);
  EXPECT_TRUE(heard.status().failures.empty());

  Pair deaf(kFolder);
  deaf.listeningSince = deaf.now + 50s;
  deaf.cutOff("worker-1");
  deaf.run(15s);
  EXPECT_TRUE(deaf.status().failures.empty());
}

TEST(LostNodes, WhenMostNodesFallSilentTheControlPlaneMayBeWhatIsCutOff) {
  Pair world(kFolder);
  world.mostNodesSilent = true;
  world.frozen = {"worker-0", "worker-1"};
  world.run(50s);
  for (auto& [id, pod] : world.pods) pod.unreachableSince = world.now;
  world.run(290s);
  EXPECT_TRUE(world.status().failures.empty());
}

TEST(LostNodes, APeerThatNoticesFirstIsNotBlamedNorDoesItFailTheJob) {
  for (const bool reboots : {true, false}) {
    Pair world(kFolder + R"(, "recovery": {"maxRestarts": 0})");
    world.frozen = {"worker-1"};
    world.exit("worker-0", 1, kLostPeer);
    world.pass(5s);
    world.pass(45s);
    ASSERT_FALSE(world.status().finished());
    if (reboots) {
      world.markExited(world.pod("worker-1"), 255);
      world.pod("worker-1").exit->reason = "Unknown";
    } else {
      world.pod("worker-1").unreachableSince = world.now;
    }
    world.settle();
    EXPECT_EQ(world.status().attempt, 2);
    EXPECT_EQ(world.status().failures.at(0).replica.name(), "worker-1");
    EXPECT_EQ(world.status().failures.at(0).cause, Cause::Preempted);
  }
}

TEST(LostNodes, AKubeletsRefusalSpendsNoLimitAndAnotherNodeIsPreferred) {
  for (const char* reason : {"UnexpectedAdmissionError", "OutOfnvidia.com/gpu", "TopologyAffinityError"}) {
    World world(R"({"recovery": {"maxRestarts": 0}})");
    Pod& pod = world.pod("worker-0");
    pod.node = "n1";
    pod.terminal = true;
    pod.rejection = {reason, "Pod was rejected: no healthy devices present"};
    world.settle();
    EXPECT_EQ(world.status().attempt, 2) << reason;
    EXPECT_TRUE(world.status().records.recovery.suspectNodes.contains("n1"));
    EXPECT_TRUE(world.status().records.recovery.avoidedNodes.empty());
  }
}

}  // namespace
}  // namespace trainingjob
