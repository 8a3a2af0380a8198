#include <fmt/core.h>
#include <gmock/gmock.h>

#include "progress/goodput.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Two supervised workers, whose heartbeats the test shapes.
struct Supervised : World {
  struct Conduct {
    bool moving = false;
    bool talking = false;
    bool busy = false;
  };

  explicit Supervised(const std::string& recovery = "{}")
      : World(R"({"roles": {"worker": {"replicas": 2}}, "recovery": )" + recovery + "}") {
    job.spec.recovery.restartMode = RestartMode::NewPods;
    for (auto& [id, each] : pods) each.supervised = true;
    startAll();
  }

  // Returns how long it was until the attempt was stopped, or else `time`.
  Duration run(Duration time, Conduct conduct) {
    constexpr Duration kBeat = 15s;
    for (Duration passed = kBeat; passed <= time; passed += kBeat) {
      now += kBeat;
      if (conduct.moving || vitals.still) vitals.still = conduct.moving ? 0s : *vitals.still + kBeat;
      vitals.silent = conduct.moving || conduct.talking ? 0s : vitals.silent + kBeat;
      vitals.idle = conduct.moving || conduct.busy ? 0s : vitals.idle + kBeat;
      Vitals second = vitals;
      afflict(second);
      progress.record({Role::Worker, 0}, {.vitals = vitals}, now);
      progress.record({Role::Worker, 1}, {.vitals = second}, now);
      // Planning after every beat of a long day would make the test slow.
      if (passed <= 5min || passed % 5min == 0s) settle();
      if (const auto askedAt = progress.answerTo({Role::Worker, 0}, now).stacksAskedAt) {
        for (const int index : {0, 1}) progress.record({Role::Worker, index}, {.stacks = {{*askedAt, {}}}}, now);
        settle();
      }
      if (!status().failures.empty()) return passed;
    }
    return time;
  }
  void train() { run(1min, {.moving = true}); }

  Vitals vitals;
  std::function<void(Vitals&)> afflict = [](Vitals&) {};
};

TEST(Stalls, ByDefaultOnlyAClearHangIsRestarted) {
  const std::vector<std::pair<Supervised::Conduct, Duration>> cases{
      {{}, 30min}, {{.busy = true}, 2h}, {{.talking = true}, 5h}, {{.moving = true}, 5h}};
  for (const auto& [conduct, restartedAfter] : cases) {
    Supervised world;
    world.train();
    EXPECT_EQ(world.run(5h, conduct), restartedAfter);
    EXPECT_EQ(world.condition("Stalled").status, conduct.moving ? "" : "True");
  }
}

TEST(Stalls, AJobThatHasNeverMovedIsLeftAlone) {
  Supervised world(R"({"stallTimeoutSeconds": 60})");
  EXPECT_EQ(world.run(5h, {}), 5h);
  EXPECT_EQ(world.condition("Stalled").status, "");
}

TEST(Stalls, AnEarlierLongPauseBuysABusyJobTenTimesAsLong) {
  Supervised world;
  world.train();
  world.run(45min - 15s, {.busy = true});
  EXPECT_EQ(world.condition("Stalled").status, "True");
  world.train();
  EXPECT_EQ(world.condition("Stalled").status, "False");
  EXPECT_EQ(world.run(24h, {.busy = true}), 450min);
}

TEST(Stalls, TheTimeoutsApplyBeforeAndAfterTheFirstMove) {
  const std::string both = R"({"stallTimeoutSeconds": 60, "firstStepTimeoutSeconds": 180})";
  EXPECT_EQ(Supervised(both).run(1h, {.talking = true, .busy = true}), 3min + 15s);
  Supervised loading(both);
  loading.train();
  EXPECT_EQ(loading.run(1h, {}), 3min);
  Supervised world(both);
  world.report("worker-0", R"({"step": 1})");
  world.train();
  world.afflict = [](Vitals& vitals) {
    vitals.stoppedProcess = true;
    vitals.lastError = "BrokenPipeError: gone";
  };
  EXPECT_EQ(world.run(1h, {.talking = true, .busy = true}), 1min);
  const Failure& failure = world.status().failures.at(0);
  EXPECT_EQ(failure.cause, Cause::Stalled);
  EXPECT_THAT(failure.message,
              AllOf(HasSubstr("No progress for 1m00s; worker-1 has a stopped process"), HasSubstr("BrokenPipeError")));
}

TEST(Stalls, ZeroTurnsRestartsOffButNotTheCondition) {
  Supervised world(R"({"stallTimeoutSeconds": 0})");
  world.train();
  world.afflict = [](Vitals& vitals) { vitals.sharedMemory = {100, 100}; };
  EXPECT_EQ(world.run(3h, {}), 3h);
  EXPECT_EQ(world.condition("Stalled").status, "True");
}

TEST(Stalls, AFullSharedMemoryIsActedOnOnlyInAStillIdleReplica) {
  Supervised world;
  world.afflict = [](Vitals& vitals) { vitals.sharedMemory = {100, 100}; };
  EXPECT_EQ(world.run(5min, {.busy = true}), 5min);
  EXPECT_EQ(world.run(5min, {}), 30s);
  world.finishDeletions();
  EXPECT_EQ(world.status().failures.at(0).replica.name(), "worker-1");
  EXPECT_EQ(formatBytes(world.status().sharedMemory.at(Role::Worker)), "4Gi");
}

TEST(Stalls, TimeInWhichNoReportCouldArriveNeverCounts) {
  Supervised world(R"({"stallTimeoutSeconds": 60})");
  world.train();
  world.pass(1h);
  EXPECT_TRUE(world.status().failures.empty());
  EXPECT_EQ(world.run(1h, {}), 1min + 15s);

  World bare(R"({"recovery": {"stallTimeoutSeconds": 60}})");
  bare.startAll();
  bare.report("worker-0", R"({"step": 1})");
  bare.listeningSince = bare.now + 1h;
  bare.pass(1h);
  EXPECT_EQ(bare.sleep(), 1min);
  EXPECT_EQ(bare.status().failures.at(0).cause, Cause::Stalled);
}

TEST(Stalls, AnyTrainersStepIsAMoveButARepeatedOneOrAnEvaluatorsIsNot) {
  World world(R"({"roles": {"chief": {}, "evaluator": {}}, "recovery": {"stallTimeoutSeconds": 60}})");
  world.startAll();
  int seconds = 0;
  for (; world.status().failures.empty() && seconds < 999; seconds += 10, world.pass(10s)) {
    world.report("chief-0", R"({"step": 1})");
    world.report("evaluator-0", fmt::format(R"({{"step": {}}})", seconds));
    world.report("worker-0", fmt::format(R"({{"step": {}}})", std::min(seconds, 200)));
  }
  EXPECT_EQ(seconds, 260);
}

TEST(Supervision, SaysWhatIsLostUntilReportsArrive) {
  EXPECT_EQ(World().condition("Supervised").reason, "NoCommand");
  EXPECT_EQ(World(R"({"supervise": false})").condition("Supervised").reason, "Disabled");
  Supervised world;
  world.pass(2min);
  EXPECT_EQ(world.condition("Supervised").reason, "NoReports");
  world.train();
  EXPECT_EQ(world.condition("Supervised").type, "");
}

TEST(Supervision, AContainerThatIsKilledWholeRanOutOfMemoryIfItHasALimit) {
  for (const std::string limits : {R"({"memory": "1Gi"})", "{}"}) {
    for (const int code : {137, 143}) {
      World world(R"({"template": {"spec": {"containers": [{"command": ["train"], "resources": {"limits": )" + limits +
                  "}}]}}}");
      world.startAll();
      Pod& pod = world.pod("worker-0");
      world.markExited(pod, code);
      pod.exit->reason = "Error";
      pod.exit->container = pod.container;
      world.pass(2s);
      EXPECT_EQ(world.status().failures.at(0).cause == Cause::OutOfMemory, code == 137 && limits != "{}");
    }
  }
}

TEST(Supervision, AnOomKillSaysWhenSharedMemoryHeldTheMemory) {
  World world(R"({"template": {"spec": {"containers": [{"resources": {"limits": {"memory": "1Gi"}}}]}}})");
  world.startAll();
  world.report("worker-0", R"({"supervisor": {"sharedMemoryUsed": 734003200}})");
  world.markExited(world.pod("worker-0"), 137);
  world.pod("worker-0").exit->reason = "OOMKilled";
  world.settle();
  EXPECT_THAT(world.status().failures.at(0).message, HasSubstr("/dev/shm held 700Mi"));
}

TEST(Goodput, CountsOnlyTheStepsThatWereKept) {
  World world;
  world.startAll();
  world.pass(20s);
  world.report("worker-0", R"({"step": 0})");
  world.pass(50s);
  world.report("worker-0", checkpointAt(50));
  world.pass(30s);
  world.report("worker-0", R"({"step": 80})");
  EXPECT_EQ(goodputRatio(world.status(), world.progress.lastMove(), world.now), 0.8);
  world.crash();
  world.pass(1h);
  EXPECT_EQ(goodputRatio(world.status(), std::nullopt, world.now), 0.5);

  world.startAll();
  world.report("worker-0", R"({"step": 50})");
  world.pass(100s);
  world.report("worker-0", R"({"step": 150})");
  world.exit("worker-0", 0);
  EXPECT_EQ(goodputRatio(world.status(), std::nullopt, world.now + 1h), 0.75);
}

TEST(Goodput, WorkIsSavedUntilTheSaveWasWrittenIfItsDateCanBeRight) {
  const Time firstStep(1000h), seen = firstStep + 60s;
  const std::vector<std::pair<Time, Time>> writtenAndKept{
      {seen - 1500ms, seen - 2s}, {firstStep - 1h, seen}, {seen + 1h, seen}};
  for (const auto& [written, kept] : writtenAndKept) {
    Status status;
    status.records.attempt.run.firstStepTime = firstStep;
    status.checkpoint = Checkpoint{.attempt = status.attempt, .time = seen, .stamp = SaveStamp{.modified = written}};
    EXPECT_EQ(savedUntil(status), kept);
  }
}

// Both workers train and then fall silent; `heard` go on sending heartbeats. Returns how long the attempt lasted.
Duration lifeOnceSilent(Supervised& world, const std::vector<int>& heard, Duration longest) {
  world.train();
  const Time start = world.now;
  while (world.status().failures.empty() && world.now - start < longest) {
    const Duration still = (world.now += 15s) - start;
    for (const int index : heard)
      world.progress.record({Role::Worker, index}, {.vitals = Vitals{still, still, still}}, world.now);
    world.settle();
  }
  return world.now - start;
}

TEST(Stalls, APodThatIsFrozenWholeIsNoticedByItsLog) {
  Supervised all(R"({"stallTimeoutSeconds": 60})");
  all.frozen = {"worker-0", "worker-1"};
  EXPECT_LT(lifeOnceSilent(all, {}, 1h), 2min);

  Supervised one;
  one.frozen = {"worker-1"};
  EXPECT_LT(lifeOnceSilent(one, {0}, 1h), 40min);
  ASSERT_EQ(one.status().failures.size(), 1);
  EXPECT_THAT(one.status().failures[0].message, AllOf(HasSubstr("worker-1"), HasSubstr("frozen")));
}

TEST(Stalls, APodThatIsOnlyCutOffIsLeftAloneWhileItsLogGrows) {
  Supervised world(R"({"stallTimeoutSeconds": 60})");
  EXPECT_EQ(lifeOnceSilent(world, {0}, 20min), 20min);
}

}  // namespace
}  // namespace trainingjob
