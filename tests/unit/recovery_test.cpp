#include <gmock/gmock.h>

#include "base/json.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/rules.h"
#include "support/jobs.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kTraceback = "Traceback (most recent call last):\n  File \"train.py\", line 1, in <module>\n";
const std::string kBug = kTraceback + "NameError: name 'modle' is not defined\n";
const std::string kFullShm = kTraceback + "RuntimeError: DataLoader worker (pid 6) is killed by signal: Bus error.\n";
const std::string kBadGpu = kTraceback + "RuntimeError: CUDA error: uncorrectable ECC error encountered\n";
const std::string kThree = R"({"roles": {"worker": {"replicas": 3}}})";

std::string blamed(const World& world) {
  const auto& failures = world.status().failures;
  return failures.empty() ? "" : failures.back().replica.name() + " " + nameOf(failures.back().cause);
}

TEST(PodDiagnosis, AnEvictionForThePodsOwnOveruseIsNoPreemption) {
  const std::vector<std::tuple<std::string, std::string, Cause>> cases{
      {"Evicted", "The node was low on resource: memory. Threshold quantity: 1Gi, available: 1Mi.", Cause::Preempted},
      {"Evicted", "Container main was using 9Gi, request is 1Gi, has larger consumption of memory.", Cause::Unknown},
      {"Evicted", R"(Usage of EmptyDir volume "trainingjob-shm" exceeds the limit "64Mi".)", Cause::SharedMemory},
      {"Evicted", R"(Usage of EmptyDir volume "scratch" exceeds the limit "1Gi".)", Cause::Permanent},
      {"Evicted", "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.", Cause::Permanent},
      {"Terminated", "Pod was terminated in response to imminent node shutdown.", Cause::Preempted},
      {"UnexpectedAdmissionError", "Allocate failed due to no healthy devices present", Cause::Preempted},
      {"DeadlineExceeded", "Pod was active on the node longer than the specified deadline", Cause::Unknown}};
  for (const auto& [reason, message, cause] : cases) {
    EXPECT_EQ(diagnose(Pod{.rejection = Explanation{reason, message}}, 1).cause, cause) << message;
  }
}

TEST(Blame, WaitsForACulpritWhoseContainerExitsAfterItsPeers) {
  World world(kThree);
  world.startAll();
  world.exit("worker-0", 1, kLostPeer);
  world.pass(2s);
  EXPECT_EQ(blamed(world), "");
  world.logs["worker-1"] = kBug;
  world.exit("worker-1", 1, "the summary pushed the error out");
  EXPECT_EQ(blamed(world), "worker-1 Permanent");
}

TEST(Blame, SettlesOnTheFirstToNoticeWhenNobodyElseFails) {
  World world(kThree);
  world.startAll();
  world.exit("worker-2", 1, kLostPeer);
  EXPECT_EQ(world.sleep(), 5s);
  EXPECT_EQ(blamed(world), "worker-2 Transient");
}

TEST(Blame, ABugLongAfterTheFirstFailureIsOnlyItsConsequence) {
  World world(kThree);
  world.startAll();
  world.markExited(world.pod("worker-2"), 1, kLostPeer);
  world.now += 1min;
  world.exit("worker-0", 1, kBug);
  EXPECT_EQ(blamed(world), "worker-2 Transient");
}

TEST(Blame, GoesToANodeThatStoppedAnswering) {
  World world(kThree);
  world.startAll();
  world.pod("worker-1").unreachableSince = world.now;
  world.pass(1min);
  EXPECT_EQ(blamed(world), "");
  world.exit("worker-0", 1, kLostPeer);
  EXPECT_EQ(blamed(world), "worker-1 Preempted");
}

TEST(Recovery, ABugFailsTheJobUnlessTheAttemptSaved) {
  World world;
  world.report("worker-0", checkpointAt(1));
  world.crash("worker-0", kBug);
  EXPECT_EQ(world.status().attempt, 2);
  world.crash("worker-0", kBug);
  EXPECT_EQ(world.condition("Failed").reason, "Permanent");
  EXPECT_THAT(world.condition("Failed").message, HasSubstr("NameError: name 'modle'"));
}

TEST(Recovery, SharedMemoryDoublesUpToItsMaximum) {
  const std::string limited =
      R"("template": {"spec": {"containers": [{"resources": {"limits": {"memory": "1000Mi"}}}]}})";
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"{}", "2Gi 4Gi 8Gi ", "Raise spec.sharedMemory.max"},
      {"{" + limited + "}", "500Mi 900Mi ", "Raise the container's memory limit"},
      {R"({"sharedMemory": {"size": "1Gi", "max": "40Gi"}})", "1Gi 2Gi 4Gi 8Gi 16Gi 32Gi 40Gi ",
       "Raise spec.sharedMemory.max"}};
  for (const auto& [spec, expected, advice] : cases) {
    World world(spec);
    std::string sizes;
    for (; !world.status().finished(); world.backOff()) {
      sizes += formatBytes(world.status().sharedMemory.at(Role::Worker)) + " ";
      world.crash("worker-0", kFullShm);
    }
    EXPECT_EQ(sizes, expected);
    EXPECT_THAT(world.condition("Failed").message, StartsWith(advice));
  }
}

TEST(Recovery, ABadNodeIsAvoidedAndTriedAgainIfThereIsNoOther) {
  World world;
  world.crash("worker-0", kBadGpu);
  EXPECT_TRUE(world.status().records.recovery.avoidedNodes.contains("node-0"));
  EXPECT_EQ(world.sleep(), 30min);
  EXPECT_TRUE(world.status().records.recovery.avoidedNodes.empty());
  EXPECT_EQ(world.status().attempt, 3);
  EXPECT_EQ(world.status().restarts, 1);
}

TEST(Recovery, TheFirstRuleWhoseTestsAllMatchDecides) {
  const std::string rules = R"({"recovery": {"rules": [{"logPattern": "(", "action": "Fail"},
    {"exitCodes": [42], "logPattern": "^bad batch$", "action": "Fail"}, {"logPattern": "NameError", "action": "Restart"}]}})";
  const std::vector<std::tuple<int, std::string, Phase>> cases{{42, "a\n\x1b[31mbad batch\r\n", Phase::Failed},
                                                               {42, "good batch", Phase::Restarting},
                                                               {1, "bad batch", Phase::Restarting},
                                                               {1, kBug, Phase::Restarting}};
  for (const auto& [code, log, phase] : cases) {
    World world(rules);
    world.startAll();
    EXPECT_THAT(world.condition("InvalidPattern").message, HasSubstr("rules[0].logPattern"));
    world.exit("worker-0", code, log);
    EXPECT_EQ(world.status().phase, phase) << log;
  }
}

TEST(Recovery, OnlyLargePatternsSeeLessOfTheLog) {
  const std::string log = "bad batch\n" + std::string(std::size_t{64} * 1024, '.') + "\nlast words";
  const auto matches = [&](const std::string& beside, std::size_t count, const std::string& pattern) {
    Json rules(count, {{"logPattern", beside}, {"action", "Restart"}});
    rules.push_back({{"logPattern", pattern}, {"action", "Fail"}});
    const Job job = jobWith(dumpJson({{"recovery", {{"rules", rules}}}}));
    return matchRule(job.spec.recovery.rules, Cause::Unknown, 1, log).has_value();
  };
  const std::string large = "[a-z]{1000}[a-z]{1000}!";
  EXPECT_TRUE(matches(R"(shard \d+ is not ready)", 31, "^bad batch$"));
  EXPECT_FALSE(matches(large, 1, "^bad batch$"));
  EXPECT_TRUE(matches(large, 31, "^last words$"));
  EXPECT_FALSE(matches(large, 1, R"(\A\.)")) << "the cut is not the start of the log";
}

TEST(Recovery, LargePatternsLeaveAllButTheFirstFailureAndPreemptionsToLaterPlans) {
  const std::vector<std::pair<std::string, std::string>> cases{{"bad batch", "ps-0 worker-0 worker-1 worker-2 "},
                                                               {"[a-z]{1000}[a-z]{1000}", "ps-0 worker-2 "}};
  for (const auto& [pattern, replacedAtOnce] : cases) {
    World world(R"({"roles": {"chief": {}, "worker": {"replicas": 3, "onFailure": "RestartReplica"},
      "ps": {"onFailure": "RestartReplica"}}, "recovery": {"rules": [{"action": "Fail", "logPattern": ")" +
                pattern + R"("}]}})");
    world.startAll();
    for (const char* replica : {"ps-0", "worker-0", "worker-1"}) {
      world.markExited(world.pod(replica), 1);
      world.pod(replica).exit->log = std::string(std::size_t{64} * 1024, '\n');
      world.now += 1s;
    }
    world.markDeleted(world.pod("worker-2"));
    const Observation seen{.pods = world.pods,
                           .progress = world.progress,
                           .now = world.now,
                           .boardPods = world.boardPods,
                           .absentPods = world.absentPods,
                           .noticePods = world.noticePods};
    const Plan first = plan(world.job, seen);
    std::string replaced;
    for (const Failure& failure : first.status.failures) replaced += failure.replica.name() + " ";
    EXPECT_EQ(replaced, replacedAtOnce);
    world.finishDeletions();
    EXPECT_EQ(world.wanted(), "chief-0 worker-0 worker-1 worker-2 ps-0");
  }
}

TEST(Recovery, AnEditedPatternIsCheckedAnew) {
  World world;
  for (const auto& [pattern, reason] : {std::pair("(", "InvalidPattern"), {"a", "Fixed"}}) {
    world.edit(dumpJson({{"recovery", {{"rules", {{{"logPattern", pattern}, {"action", "Fail"}}}}}}}));
    world.pass(1s);
    EXPECT_EQ(world.condition("InvalidPattern").reason, reason);
  }
}

TEST(Recovery, GonePodsThatTheJobNeverMadeAreKeptInNoGreaterNumberThanItsOwn) {
  World world(kThree);
  for (int number = 3; number < 100; ++number) {
    for (const PodId& id : {PodId{number, {Role::Worker, 0}}, PodId{1, {Role::Worker, number}},
                            PodId{1, {Role::Worker, 0}, number}, PodId{1, {Role::Ps, number}}})
      world.pods[id] = {.id = id, .gone = true};
  }
  world.settle();
  EXPECT_EQ(world.pods.size(), 6);
  EXPECT_EQ(world.wanted(), "worker-0 worker-1 worker-2");
}

TEST(Recovery, ReplicasThatOverflowTogetherGrowSharedMemoryOnce) {
  World world(
      R"({"roles": {"chief": {}, "worker": {"replicas": 2, "onFailure": "RestartReplica"}}, "sharedMemory": {"max": "4Gi"}})");
  world.crash("worker-0", kFullShm);
  world.crash("worker-1", kFullShm);
  EXPECT_EQ(world.status().phase, Phase::Running);
  EXPECT_EQ(formatBytes(world.pod("worker-1").sharedMemory), "4Gi");
}

TEST(Recovery, AReplacementThatFoundNoOtherNodeIsMadeAnew) {
  World world(R"({"roles": {"ps": {"onFailure": "RestartReplica"}}})");
  world.crash("ps-0", kBadGpu);
  world.pass(30min);
  EXPECT_EQ(world.pod("ps-0").id.replacement, 2);
  EXPECT_EQ(world.wanted(), "worker-0 ps-0");
}

TEST(Recovery, APodThatToleratesItsLostNodeIsRestartedUnlessItStillReports) {
  World world;
  world.startAll();
  world.pod("worker-0").unreachableSince = world.now;
  world.pass(299s);
  world.report("worker-0", R"({"supervisor": {}})");
  world.pass(10s);
  EXPECT_EQ(blamed(world), "");
  world.sleep();
  EXPECT_EQ(blamed(world), "worker-0 Preempted");
}

TEST(Recovery, RewritingOneCheckpointWithoutAStepDoesNotKeepABugAlive) {
  World world;
  for (int i = 0; i < 5 && !world.status().finished(); ++i) {
    world.pass(1s);
    world.report("worker-0", R"({"checkpoint": {"path": "/c/last.pt"}})");
    world.crash("worker-0", kBug);
  }
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(Recovery, NoRuleOverridesAPreemption) {
  World world(R"({"recovery": {"rules": [{"action": "Fail"}]}})");
  world.pods.clear();
  world.settle();
  EXPECT_EQ(world.status().attempt, 2);
}

}  // namespace
}  // namespace trainingjob
