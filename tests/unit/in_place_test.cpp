#include <gmock/gmock.h>

#include <algorithm>

#include "base/json.h"
#include "lifecycle/policy/directives.h"
#include "progress/command_state.h"
#include "support/trained_world.h"

namespace trainingjob {
namespace {

using Order = Directive::Order;

TEST(InPlace, ACrashRestartsInTheSamePodsFromTheCheckpoint) {
  TrainedWorld world;
  world.failInPlace("worker-1");
  EXPECT_EQ(world.directiveOf("worker-0"), (Directive{Order::Stop, 1}));
  world.obey();
  EXPECT_EQ(world.directiveOf("worker-0"), (Directive{Order::Run, 2}));
  EXPECT_EQ(runValuesOf(world.status()).resumeFrom, "/c/20");
  EXPECT_EQ(world.origins(), "111");
  EXPECT_EQ(world.wanted(), "worker-0 worker-1 worker-2");
  EXPECT_EQ(world.status().failures.at(0).replica.name(), "worker-1");
  EXPECT_EQ(world.condition("RestartedInPlace").reason, "PodsKept");
}

TEST(InPlace, NoRankStartsUntilAllHaveStoppedAndASaveMadeMeanwhileCounts) {
  TrainedWorld world;
  world.frozen = {"worker-0"};
  world.restartAfter("worker-1");
  EXPECT_EQ(world.directiveOf("worker-2"), (Directive{Order::Stop, 1}));
  world.report("worker-0", checkpointAt(25));
  world.frozen.clear();
  world.obey();
  EXPECT_EQ(runValuesOf(world.status()).resumeFrom, "/c/25");
}

TEST(InPlace, OnlyThePodsConcernedAreReplaced) {
  TrainedWorld deleted;
  deleted.markDeleted(deleted.pod("worker-1"));
  deleted.settle();
  deleted.obey();
  EXPECT_EQ(deleted.status().attempt, 1);
  deleted.finishDeletions();
  EXPECT_EQ(deleted.origins(), "121");

  TrainedWorld faulty;
  faulty.restartAfter("worker-2", Cause::Hardware);
  EXPECT_EQ(faulty.origins(), "112");

  TrainedWorld killedWhole;
  killedWhole.exit("worker-0", 137);
  killedWhole.obey();
  EXPECT_EQ(killedWhole.origins(), "211");

  TrainedWorld cramped(R"({"roles": {"chief": {}}})");
  cramped.restartAfter("worker-0", Cause::SharedMemory);
  EXPECT_EQ(cramped.origins(), "1222");
}

TEST(InPlace, APodOfAnotherProtocolIsReplaced) {
  TrainedWorld world;
  world.pod("worker-0").supervised = false;
  world.restartAfter("worker-1");
  EXPECT_EQ(world.origins(), "211");
}

TEST(InPlace, KeptPodsHoldUntilTheNewOnesHaveStarted) {
  TrainedWorld world;
  world.restartAfter("worker-2", Cause::Hardware);
  EXPECT_EQ(world.directiveOf("worker-0"), (Directive{Order::Hold, 2}));
  world.startAll();
  EXPECT_EQ(world.directiveOf("worker-0"), (Directive{Order::Run, 2}));
}

TEST(InPlace, APodThatDoesNotStopIsReplaced) {
  TrainedWorld world;
  world.frozen = {"worker-2"};
  world.restartAfter("worker-1");
  for (Duration waited{}; waited <= kHeartbeatExpiry; waited += kHeartbeatInterval) {
    world.pass(kHeartbeatInterval);
    world.obey();
  }
  world.finishDeletions();
  EXPECT_EQ(world.origins(), "112");
}

TEST(InPlace, FallsBackToNewPodsAndSaysWhy) {
  TrainedWorld bare(R"({"supervise": false})");
  bare.crash();
  EXPECT_EQ(bare.origins(), "222");

  TrainedWorld cutOff;
  cutOff.pass(2 * kHeartbeatExpiry);
  cutOff.crash();
  EXPECT_EQ(cutOff.origins(), "222");
  EXPECT_EQ(cutOff.condition("RestartedInPlace").reason, "NotHeard");

  TrainedWorld spoilt;
  spoilt.restartAfter("worker-1");
  spoilt.obey();
  spoilt.restartAfter("worker-1", Cause::Transient);
  EXPECT_EQ(spoilt.origins(), "333") << "with no back-off";
  EXPECT_EQ(spoilt.condition("RestartedInPlace").reason, "DiedBeforeFirstStep");
}

TEST(InPlace, ASecondFaultWithACauseOfItsOwnReplacesOnlyItsPod) {
  TrainedWorld faultyGpu;
  faultyGpu.restartAfter("worker-1");
  faultyGpu.restartAfter("worker-2", Cause::Hardware);
  faultyGpu.backOff();
  EXPECT_EQ(faultyGpu.status().attempt, 3);
  EXPECT_EQ(faultyGpu.origins(), "113");

  TrainedWorld drained;
  drained.restartAfter("worker-1");
  drained.markDeleted(drained.pod("worker-2"));
  drained.settle();
  drained.obey();
  drained.finishDeletions();
  drained.backOff();
  EXPECT_EQ(drained.origins(), "113");
}

TEST(InPlace, TheLastRestartThatIsAllowedGetsNewPods) {
  TrainedWorld world(R"({"recovery": {"maxRestarts": 2}})");
  world.restartAfter("worker-1");
  EXPECT_EQ(world.origins(), "111");
  world.train();
  world.restartAfter("worker-1");
  EXPECT_EQ(world.origins(), "333");
}

// As with a breakpoint() that was left in the script.
TEST(InPlace, AScriptThatNeverStartsGetsNoMoreAttemptsThanInNewPods) {
  const auto attemptsIn = [](const std::string& mode) {
    World world(
        TrainedWorld::patched(R"({"recovery": {"maxRestartsWithoutProgress": 3, "restartMode": ")" + mode + "\"}}"));
    for (int turn = 0; turn < 1000 && !world.status().finished(); ++turn) {
      world.startAll();
      world.obey();
      if (world.status().records.attempt.isIn<stage::Running>()) world.failInPlace("worker-1");
      world.obey();
      world.finishDeletions();
      world.pass(5s);
    }
    return world.status().attempt;
  };
  EXPECT_EQ(attemptsIn("NewPods"), 4);
  EXPECT_EQ(attemptsIn("InPlace"), 4);
}

// Returns for how long the second attempt was left to stand before its first step.
Duration patienceAtTheStart(const std::string& specPatch, bool computes, bool hasStepped = false) {
  TrainedWorld world(specPatch);
  world.restartAfter("worker-1");
  world.startAll();
  if (hasStepped) world.train();
  const Time start = world.now;
  while (world.status().failures.size() == 1 && world.now < start + 25min) {
    const Duration still = (world.now += kHeartbeatInterval) - start;
    const Vitals vitals{.still = still, .silent = still, .idle = computes ? 0s : still};
    for (int index = 0; index < 3; ++index) world.progress.record({Role::Worker, index}, {.vitals = vitals}, world.now);
    world.obey();
  }
  const Duration waited = world.now - start;
  for (int turn = 0; turn < 3; ++turn) {
    world.obey();
    world.finishDeletions();
  }
  if (world.status().failures.size() > 1) {
    EXPECT_EQ(world.origins(), "333");
  }
  return waited;
}

TEST(InPlace, KeptPodsInWhichNothingWorksBeforeTheFirstStepGiveWayToNewOnes) {
  EXPECT_LT(patienceAtTheStart("{}", /*computes=*/false), 3min);
}

TEST(InPlace, AStartThatIsOnlySlowIsLeftAlone) {
  EXPECT_EQ(patienceAtTheStart("{}", /*computes=*/true), 25min) << "it compiles";
  EXPECT_EQ(patienceAtTheStart("{}", /*computes=*/false, /*hasStepped=*/true), 25min) << "it has started";
  EXPECT_EQ(patienceAtTheStart(R"({"recovery": {"restartMode": "NewPods"}})", /*computes=*/false), 25min);
}

TEST(InPlace, OnlyAStepBeforeTheFailureShowsThatTheKeptPodsWork) {
  for (const bool stepComesFirst : {true, false}) {
    TrainedWorld world;
    world.restartAfter("worker-1");
    if (stepComesFirst) world.report("worker-0", R"({"step": 21})");
    world.pass(2s);
    world.failInPlace("worker-1");
    world.report("worker-0", R"({"step": 22})");
    world.obey();
    world.obey();
    world.finishDeletions();
    world.pass(10s);
    EXPECT_EQ(world.origins(), stepComesFirst ? "111" : "333");
  }
}

TEST(InPlace, ASaveShowsThatTheKeptPodsWorkAlsoInTheSecondOfTheFailure) {
  TrainedWorld world;
  world.restartAfter("worker-1");
  world.train();
  world.restartAfter("worker-1");
  EXPECT_EQ(world.status().attempt, 3);
  EXPECT_EQ(world.origins(), "111");
}

TEST(InPlace, AnEarlyDeathInKeptPodsIsHeldAgainstNeitherTheCheckpointNorTheScript) {
  for (const Cause cause : {Cause::Unknown, Cause::Permanent}) {
    TrainedWorld world(R"({"recovery": {"maxRestartsWithoutProgress": 0}})");
    world.restartAfter("worker-1");
    world.pod("worker-1").node = "another";
    world.restartAfter("worker-1", cause);
    world.pass(10s);
    EXPECT_EQ(world.origins(), "333");
    EXPECT_EQ(runValuesOf(world.status()).resumeFrom, "/c/20");

    world.startAll();
    world.restartAfter("worker-1", cause);
    world.pass(10s);
    EXPECT_EQ(runValuesOf(world.status()).resumeFrom, "/c/10");
  }
}

TEST(InPlace, AReplicaThatRestartsAloneIsExcusedOnlyForThePodThatWasKept) {
  TrainedWorld world(R"({"roles": {"ps": {"onFailure": "RestartReplica"}}})");
  world.restartAfter("worker-1");
  world.restartAfter("ps-0", Cause::Permanent);
  EXPECT_FALSE(world.status().finished());
  world.startAll();
  world.restartAfter("ps-0", Cause::Permanent);
  EXPECT_EQ(world.status().phase, Phase::Failed);
}

TEST(InPlace, APodThatMayStillRunMustNotFindItsPeers) {
  TrainedWorld world;
  world.frozen = {"worker-2"};
  world.restartAfter("worker-1");
  while (world.status().attempt == 1) {
    world.pass(kHeartbeatInterval);
    world.obey();
    for (auto& [id, pod] : world.pods) pod.terminal |= pod.deleted() && id.replica.index != 2;
  }
  EXPECT_EQ(world.origins(), "222");
  EXPECT_EQ(world.condition("RestartedInPlace").reason, "PodGivenUp");
}

TEST(InPlace, ASupervisorsWordCountsBeforeItsKubeletsDoes) {
  World world(TrainedWorld::patched("{}"));
  for (auto& [id, pod] : world.pods) pod.node = "node";
  for (auto& [id, pod] : world.pods) recordProcess({1}, world.now, pod);
  world.failInPlace("worker-1");
  world.obey();
  EXPECT_EQ(world.status().records.attempt.pods.kept.size(), 3);
}

TEST(InPlace, TheFailedPodKeepsItsLogThoughAPeerIsSlowToStop) {
  TrainedWorld world(R"({"recovery": {"maxRestarts": 0}})");
  world.failInPlace("worker-1");
  for (Duration waited{}; waited < 25s; waited += kHeartbeatInterval) {
    for (auto& [id, pod] : world.pods) recordProcess({1}, world.now, pod);
    world.pass(kHeartbeatInterval);
  }
  world.obey();
  EXPECT_EQ(world.status().phase, Phase::Failed);
  EXPECT_EQ(world.wanted(), "worker-1");
}

TEST(InPlace, NoPodOutlivesAJobThatFailsOrIsSuspended) {
  TrainedWorld failed(R"({"recovery": {"maxRestarts": 0}})");
  failed.restartAfter("worker-1");
  EXPECT_EQ(failed.status().phase, Phase::Failed);
  EXPECT_EQ(failed.directiveOf("worker-1").order, Order::Exit);
  failed.sleep();
  EXPECT_EQ(failed.wanted(), "");

  TrainedWorld suspended;
  suspended.failInPlace("worker-1");
  suspended.edit(TrainedWorld::patched(R"({"suspend": true})"));
  suspended.pass(1min);
  EXPECT_EQ(suspended.wanted(), "");
}

TEST(InPlace, TheJobKeepsItsPodGroupAndItsPlaceInKueue) {
  TrainedWorld world(R"({"scheduling": {"gang": "Volcano"}})", "ml");
  const std::string group = podGroupName(world.job);
  world.restartAfter("worker-2", Cause::Hardware);
  EXPECT_EQ(world.origins(), "112");
  EXPECT_EQ(podGroupName(world.job), group);

  TrainedWorld evicted("{}", "ml");
  evicted.pod("worker-1").evictedByKueue = true;
  evicted.markDeleted(evicted.pod("worker-1"));
  evicted.settle();
  EXPECT_EQ(evicted.wanted(), "");
  EXPECT_EQ(evicted.condition("RestartedInPlace").reason, "Requeued");
}

TEST(InPlace, TheTimeForAFirstStepBeginsWhenTheLastKeptPodHasStarted) {
  TrainedWorld world(R"({"recovery": {"firstStepTimeoutSeconds": 30}})");
  world.restartAfter("worker-1");
  world.pod("worker-0").command = {.attempt = 1, .stopped = true};
  Duration waited{};
  for (; world.status().failures.size() == 1 && waited < 1h; waited += kHeartbeatInterval) {
    if (waited >= 15s) world.obey();
    for (const char* replica : {"worker-0", "worker-1", "worker-2"}) world.report(replica, R"({"supervisor": {}})");
    world.pass(kHeartbeatInterval);
  }
  EXPECT_EQ(waited, 15s + 30s);
}

TEST(InPlace, ANewLeaderWaitsToHearThatEachPodHasStopped) {
  TrainedWorld world;
  world.frozen = {"worker-2"};
  world.restartAfter("worker-1");
  for (auto& [id, pod] : world.pods) pod.command.reset();
  world.listeningSince = world.now += 10min;
  world.settle();
  EXPECT_EQ(world.status().attempt, 1);
  world.frozen.clear();
  world.obey();
  EXPECT_EQ(world.status().attempt, 2);
  EXPECT_EQ(world.origins(), "111");
}

TEST(InPlace, AChiefsExitIsNoSuccessWhileAPeerMayHaveFailedUnheard) {
  TrainedWorld world;
  world.exit("worker-0", 0);
  EXPECT_FALSE(world.status().finished());
  world.failInPlace("worker-1");
  EXPECT_EQ(world.status().phase, Phase::Restarting);

  TrainedWorld delayed;
  const ProcessReport stale{.attempt = 1, .sentAt = delayed.now};
  delayed.exit("worker-0", 0);
  delayed.pass(10s);
  for (auto& [id, pod] : delayed.pods) recordProcess(stale, delayed.now, pod);
  delayed.settle();
  EXPECT_EQ(delayed.status().phase, Phase::Running);

  TrainedWorld lost;
  lost.frozen = {"worker-1"};
  lost.exit("worker-0", 0);
  lost.pass(2s);
  lost.markDeleted(lost.pod("worker-1"));
  lost.obey();
  lost.finishDeletions();
  EXPECT_EQ(lost.status().failures.at(0).replica.name(), "worker-1");
  EXPECT_FALSE(lost.status().finished());

  TrainedWorld rebooted;
  rebooted.frozen = {"worker-1"};
  rebooted.exit("worker-0", 0);
  rebooted.pod("worker-1").unreachableSince = rebooted.now;
  rebooted.pass(3min);
  rebooted.obey();
  EXPECT_EQ(rebooted.status().phase, Phase::Running);
  rebooted.exit("worker-1", 255);
  EXPECT_EQ(rebooted.status().phase, Phase::Restarting);

  TrainedWorld sound;
  sound.exit("worker-0", 0);
  sound.pass(2s);
  sound.obey();
  EXPECT_EQ(sound.status().phase, Phase::Succeeded);
}

TEST(InPlace, AKeptPodsOldFailureDoesNotUndoTheChiefsFinish) {
  TrainedWorld world(R"({"completion": {"workerGraceSeconds": 60}})");
  world.restartAfter("worker-1");
  world.exit("worker-0", 0);
  world.pass(2s);
  world.obey();
  ASSERT_EQ(world.status().phase, Phase::Completing);
  Pod& kept = world.pod("worker-1");
  world.markExited(kept, 1);
  kept.exit->time -= 1min;
  kept.exit->exitReport = {.run = ExitReport::Run{1, kept.exit->time}};
  world.pass(1min);
  EXPECT_EQ(world.status().phase, Phase::Succeeded);
}

TEST(InPlace, ReportsOfAProcessGiveTheSameResultInAnyOrder) {
  using enum ProcessReport::State;
  const std::vector<ProcessReport> reports{{1, Running}, {1, Ended, 3}, {1, Stopped, 3}, {2, Running}, {2, Stopped}};
  for (std::size_t count = 1; count <= reports.size(); ++count) {
    std::vector<std::size_t> order{0, 1, 2, 3, 4};
    order.resize(count);
    const ProcessReport& last = reports[count - 1];
    for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
      Pod pod{.supervised = true};
      for (const std::size_t index : order) recordProcess(reports[index], Time(), pod);
      EXPECT_EQ(pod.command->attempt, last.attempt);
      EXPECT_EQ(pod.command->stopped, last.state == Stopped);
      EXPECT_EQ(pod.exitIn(last.attempt) != nullptr, last.exitCode.has_value());
    }
  }
}

}  // namespace
}  // namespace trainingjob
