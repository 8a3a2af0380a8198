#include <gmock/gmock.h>

#include "api/kueue.h"
#include "base/json.h"
#include "render/render.h"
#include "render/requests.h"
#include "support/jobs.h"
#include "support/world.h"

namespace trainingjob {
namespace {

const std::string kReplaceable = R"({"roles": {"ps": {"onFailure": "RestartReplica"}, "evaluator": {}}})";

TEST(Requests, AreCountedAsASchedulerCountsThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("containers": [{}])", "{}"},
      {R"("containers": [{"resources": {"requests": {"cpu": 0.1}, "limits": {"cpu": 4, "memory": "1G"}}}])",
       R"({"cpu": "300m", "memory": "3000000000"})"},
      {R"("containers": [{"resources": {"limits": {"nvidia.com/gpu": 8}}}, {"resources": {"limits": {"cpu": "1"}}}])",
       R"({"cpu": "3000m", "nvidia.com/gpu": "24"})"},
      {R"("containers": [{"resources": {"requests": {"cpu": 2, "memory": "1Gi"}}}], "initContainers": [
          {"restartPolicy": "Always", "resources": {"requests": {"cpu": 1, "memory": "1Gi"}}},
          {"resources": {"requests": {"cpu": 1, "memory": "4Gi"}}}])",
       R"({"cpu": "9000m", "memory": "15Gi"})"},
      {R"("containers": [{"resources": {"requests": {"cpu": 1}}}], "resources": {"requests": {"cpu": 2}})",
       R"({"cpu": "6000m"})"},
      {R"("containers": [{"resources": {"requests": {"memory": "1Ei", "cpu": "many"}}}])",
       R"({"memory": "1048576Ti"})"},
  };
  for (const auto& [pod, expected] : cases) {
    const Job job = jobWith(R"({"roles": {"worker": {"replicas": 3}}, "template": {"spec": {)" + pod + "}}}");
    EXPECT_EQ(totalRequests(job.spec), Json::parse(expected)) << pod;
  }
}

TEST(Gangs, AReplacementJoinsOnlyAGroupThatCanTakeIt) {
  Job job = jobWith(kReplaceable);
  const auto joins = [&](Gang gang) {
    job.status.records.attempt.pods.podGroup = gang;
    return contains(renderPod(job, {1, {Role::Ps, 0}, 1}, {}), podGroupName(job));
  };
  EXPECT_FALSE(joins(Gang::Coscheduling));
  EXPECT_TRUE(joins(Gang::Volcano));
  job.status.records.attempt.pods.replacements["evaluator-0"].abandoned = true;
  EXPECT_FALSE(joins(Gang::Volcano));
}

TEST(Gangs, TheNextAttemptWaitsUntilThePodGroupIsDeleted) {
  World world(R"({"scheduling": {"gang": "Volcano"}})");
  world.crash();
  EXPECT_EQ(world.status().attempt, 1);
  world.podGroupDeleted = true;
  world.settle();
  EXPECT_EQ(world.status().attempt, 2);
  EXPECT_EQ(world.status().records.attempt.pods.podGroup, Gang::Volcano);
}

void stopUnderKueue(World& world, const std::string& replica, int exitCode) {
  world.startAll();
  Pod& pod = world.pod(replica);
  pod.heldByKueue = true;
  world.markDeleted(pod);
  world.settle();
  world.markExited(pod, exitCode);
  world.settle();
}

TEST(Kueue, AReplicaIsReplacedAloneUnlessKueueTakesItForFinished) {
  World replaced(kReplaceable);
  stopUnderKueue(replaced, "ps-0", 143);
  EXPECT_EQ(replaced.wanted(), "worker-0 ps-0 evaluator-0");

  World alone(kReplaceable);
  stopUnderKueue(alone, "evaluator-0", 0);
  EXPECT_EQ(alone.wanted(), "worker-0 ps-0 evaluator-0");

  World requeued(kReplaceable);
  stopUnderKueue(requeued, "ps-0", 0);
  requeued.finishDeletions();
  EXPECT_EQ(requeued.status().attempt, 2);
}

TEST(Kueue, ItsEvictionOfAnyReplicaButAnEvaluatorStopsTheAttempt) {
  for (const auto& [replica, left] : {std::pair("ps-0", ""), {"evaluator-0", "worker-0 ps-0"}}) {
    World world(kReplaceable);
    world.startAll();
    world.pod(replica).evictedByKueue = true;
    world.markDeleted(world.pod(replica));
    world.settle();
    EXPECT_EQ(world.wanted(), left);
    EXPECT_EQ(world.status().failures.size(), 1);
  }
}

TEST(Kueue, AnEvaluatorQueuesByItselfOnceTheGroupIsAdmitted) {
  World world(kReplaceable);
  world.job.kueueQueue = "ml";
  world.crash();
  EXPECT_EQ(world.wanted(), "worker-0 ps-0");
  world.startAll();
  EXPECT_EQ(world.wanted(), "worker-0 ps-0 evaluator-0");

  const auto metadata = [&](Role role) { return parseJson(renderPod(world.job, {2, {role, 0}}, {}))["metadata"]; };
  EXPECT_EQ(metadata(Role::Ps)["annotations"][kueue::kGroupSizeAnnotation], "2");
  EXPECT_EQ(metadata(Role::Evaluator)["labels"][kueue::kQueueLabel], "ml");
  EXPECT_FALSE(metadata(Role::Evaluator)["labels"].contains(kueue::kGroupLabel));

  for (const Gang gang : {Gang::Volcano, Gang::Coscheduling}) {
    world.job.status.records.attempt.pods.podGroup = gang;
    EXPECT_EQ(parseJson(renderPodGroup(world.job, gang))["spec"]["minMember"], 2);
    EXPECT_FALSE(contains(dumpJson(metadata(Role::Evaluator)), podGroupName(world.job)));
  }
}

TEST(Kueue, AReplacementWaitsUntilTheOldPodHasLeftTheGroup) {
  World world(kReplaceable);
  world.startAll();
  Pod& old = world.pod("ps-0");
  world.markExited(old, 1);
  old.heldByKueue = true;
  old.terminal = false;
  world.settle();
  world.pass(1min);
  EXPECT_EQ(world.wanted(), "worker-0 evaluator-0");
  old.terminal = true;
  world.settle();
  EXPECT_EQ(world.wanted(), "worker-0 ps-0 evaluator-0");
}

TEST(Kueue, APodOnALostNodeIsFreedThoughSomeoneHasForceDeletedIt) {
  World world;
  world.startAll();
  Pod& lost = world.pod("worker-0");
  world.markDeleted(lost);
  lost.heldByKueue = lost.forceDeleted = true;
  world.settle();
  world.pass(10min);
  EXPECT_FALSE(world.pods.contains({1, {Role::Worker, 0}}));
}

TEST(Kueue, AQueueThatIsRefusedCanBeCorrected) {
  World world;
  world.job.kueueQueue = "Not_A_Name";
  world.createError = {"admission webhook denied the request"};
  world.crash();
  world.job.kueueQueue = "ml";
  world.settle();
  EXPECT_EQ(world.status().records.attempt.pods.kueueQueue, "ml");
}

TEST(Queues, AJobKeepsItsPlaceWhenANodesAvoidanceExpires) {
  World underKueue;
  underKueue.job.kueueQueue = "ml";
  World underVolcano(R"({"scheduling": {"gang": "Volcano"}})");
  for (World* world : {&underKueue, &underVolcano}) {
    world->crash("worker-0", "RuntimeError: CUDA error: uncorrectable ECC error encountered\n");
    world->podGroupDeleted = true;
    world->settle();
    ASSERT_EQ(world->status().attempt, 2);
    ASSERT_EQ(world->status().records.recovery.avoidedNodes.size(), 1);
    const std::string group = podGroupName(world->job);
    for (int minutes = 0; minutes < 60; ++minutes) world->pass(1min);
    EXPECT_EQ(podGroupName(world->job), group);
    EXPECT_EQ(world->wanted(), "worker-0");
  }
  EXPECT_EQ(underVolcano.status().records.recovery.avoidedNodes.size(), 0);
}

}  // namespace
}  // namespace trainingjob
