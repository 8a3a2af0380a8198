#include <gmock/gmock.h>

#include "base/json.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::HasSubstr;

const ProcessStack kInAllReduce{.place = "train (train.py:30)", .waitsIn = "all_reduce", .frames = "a\n"};
const ProcessStack kLoading{.place = "load_batch (data.py:41)", .frames = "b\n"};

// Four workers whose supervisors report every five seconds, and give their stacks when they are asked.
struct Quartet : World {
  explicit Quartet(const std::string& recovery = R"({"stalls": "Quick"})")
      : World(R"({"roles": {"worker": {"replicas": 4}}, "recovery": )" + recovery + "}") {
    job.spec.recovery.restartMode = RestartMode::NewPods;
    begin();
  }

  void begin() {
    finishDeletions();
    startAll();
    for (auto& [id, each] : pods) each.supervised = true;
    step = 0;
    train(20s);
  }
  void beat(const std::function<void(int, Report&)>& fill) {
    for (int index = 0; index < 4; ++index) {
      Report report{.vitals = Vitals{.blocked = 0s}};
      fill(index, report);
      if (const auto askedAt = progress.answerTo({Role::Worker, index}, now).stacksAskedAt; askedAt && answers)
        report.stacks = {*askedAt, {stacks.at(index)}};
      progress.record({Role::Worker, index}, parseReport(formatReport(report)), now);
    }
    settle();
  }
  void train(Duration time, const std::vector<int>& busy = {}) {
    for (const Time end = now + time; now < end; pass(5s)) {
      ++step;
      beat([&](int index, Report& report) {
        report.step = step;
        report.vitals->still = 0s;
        report.vitals->longestBlocked = longestBlocked;
        if (!busy.empty()) report.vitals->paces = {{index, busy.at(index)}};
      });
    }
  }
  // Returns how long it took until the attempt was stopped, or `limit`.
  Duration hang(Duration limit, int workingRank = -1) {
    const Time began = now;
    for (; now < began + limit; pass(5s)) {
      beat([&](int index, Report& report) {
        report.vitals->blocked = index == workingRank ? 0s : now - began;
        report.vitals->allRanksWait = !stacks.at(index).waitsIn.empty();
        report.vitals->awaitsGpu = stacks.at(index).waitsIn == "item";
      });
      if (status().records.attempt.stop() != nullptr) break;
    }
    return now - began;
  }

  std::vector<ProcessStack> stacks{kInAllReduce, kInAllReduce, kLoading, kInAllReduce};
  Duration longestBlocked{};
  bool answers = true;
  int step = 0;
};

TEST(Hangs, TheOddOneOutIsBlamed) {
  const ProcessStack frozen{.place = "python (state T)", .stopped = true};
  const std::vector<std::tuple<std::vector<ProcessStack>, std::string, std::string>> cases{
      {{kInAllReduce, kInAllReduce, kLoading, kInAllReduce},
       "worker-2",
       "worker-2 is in load_batch (data.py:41); the other 3 ranks wait in all_reduce;"},
      {{kInAllReduce, kLoading, kLoading, kLoading},
       "worker-1",
       "worker-1 and 2 more are in load_batch (data.py:41); worker-0 waits in all_reduce;"},
      {{kLoading, kInAllReduce, kInAllReduce, frozen},
       "worker-3",
       "worker-3 is frozen: python (state T); worker-0 is in"},
      {std::vector(4, kInAllReduce), "worker-0", "all 4 ranks wait in all_reduce, at train (train.py:30)"},
  };
  for (const auto& [stacks, replica, words] : cases) {
    Quartet world;
    world.stacks = stacks;
    EXPECT_EQ(world.hang(10min), 105s) << words;
    EXPECT_EQ(world.status().failures.at(0).replica.name(), replica) << words;
    EXPECT_THAT(world.status().failures.at(0).message, HasSubstr(words));
  }
}

TEST(Hangs, AStallWaitsOnlySoLongForStacks) {
  Quartet world(R"({"stallTimeoutSeconds": 30})");
  world.answers = false;
  EXPECT_LE(world.hang(10min), 45s);
  EXPECT_EQ(world.status().failures.at(0).cause, Cause::Stalled);
}

TEST(Hangs, QuickNeedsEveryRankBlockedAndCanBeTurnedOff) {
  EXPECT_EQ(Quartet().hang(20min, /*workingRank=*/0), 20min);
  EXPECT_EQ(Quartet("{}").hang(20min), 20min);
  EXPECT_EQ(Quartet(R"({"stalls": "Quick", "stallTimeoutSeconds": 0})").hang(20min), 20min);
}

TEST(Hangs, AWaitForTheGpuIsGivenLongerUnlessARankIsSeenToHoldItUp) {
  for (const bool oneIsStuck : {true, false}) {
    Quartet world;
    world.stacks[0].waitsIn = "item";
    if (!oneIsStuck) world.stacks[2] = kInAllReduce;
    EXPECT_EQ(world.hang(20min), oneIsStuck ? 105s : 605s);
  }
}

TEST(Hangs, QuickLearnsTheWaitsThatHavePassed) {
  Quartet world;
  world.longestBlocked = 80s;
  world.train(20s);
  EXPECT_EQ(world.hang(10min), 245s);
}

TEST(Hangs, EachStallAtALineMakesTheWaitThereThreeTimesAsLong) {
  Quartet world;
  for (const Duration expected : {105s, 305s, 905s}) {
    EXPECT_EQ(world.hang(20min), expected);
    world.backOff();
    world.begin();
    world.train(expected);
  }
  world.stacks[2].place = "log (train.py:9)";
  EXPECT_EQ(world.hang(20min), 105s);
}

const ProcessStack kInDeadEnd{.place = "put (train.py:7)", .deadEnd = "no living thread can end that wait"};
const ProcessStack kInBarrier{.place = "save (train.py:9)", .waitsIn = "barrier"};

TEST(Hangs, AProvenDeadlockIsRestartedWithinAMinuteByDefault) {
  const ProcessStack frozen{.place = "python (state T)", .stopped = true, .deadEnd = "it is frozen"};
  for (const auto& [odd, words] : {std::pair(kInDeadEnd, "wait in all_reduce; no living thread"),
                                   {kInBarrier, "worker-2 waits in barrier, at save"},
                                   {frozen, "worker-2 is frozen"}}) {
    Quartet world("{}");
    world.stacks[2] = odd;
    EXPECT_LE(world.hang(10min), 30s) << words;
    EXPECT_EQ(world.status().failures.at(0).replica.name(), "worker-2");
    EXPECT_THAT(world.status().failures.at(0).message, HasSubstr(words));
  }
}

TEST(Hangs, NothingIsProvenWhileSomeRankMayGetOn) {
  const ProcessStack onGpu{.place = "evaluate (train.py:5)", .waitsIn = "item"};
  const ProcessStack inDebugger{.place = "python (state t)", .stopped = true};
  const std::vector<std::tuple<ProcessStack, ProcessStack, int>> cases{{kLoading, kInDeadEnd, -1},
                                                                       {kInAllReduce, kInDeadEnd, 0},
                                                                       {kInAllReduce, kInBarrier, 0},
                                                                       {onGpu, kInBarrier, -1},
                                                                       {kInAllReduce, inDebugger, -1}};
  for (const auto& [first, odd, workingRank] : cases) {
    Quartet world("{}");
    world.stacks[0] = first;
    world.stacks[2] = odd;
    EXPECT_EQ(world.hang(10min, workingRank), 10min) << first.place << odd.place;
  }
}

TEST(Hangs, ATimeoutIsBlamedOnTheRankThatHungAndALostConnectionIsNot) {
  for (const bool timedOut : {true, false}) {
    Quartet world("{}");
    world.hang(9min);
    world.failInPlace("worker-0",
                      {.cause = Cause::Transient, .message = "gave up", .lostPeer = true, .timedOut = timedOut});
    world.pass(6s);
    const Failure& failure = world.status().failures.at(0);
    EXPECT_EQ(failure.replica.name(), timedOut ? "worker-2" : "worker-0");
    EXPECT_EQ(failure.cause, timedOut ? Cause::Stalled : Cause::Transient);
    EXPECT_EQ(world.status().lastStall.value_or(StackRecord()).place, timedOut ? kLoading.place : "");
  }
}

TEST(Hangs, ARankThatExitedWhileItsPeersWentOnIsNamedUnlessTrainingWasOver) {
  for (const int total : {1000, 10}) {
    World world(R"({"framework": "PyTorch", "roles": {"worker": {"replicas": 3}}})");
    world.startAll();
    world.report("worker-0", R"({"step": 10, "totalSteps": )" + std::to_string(total) + "}");
    world.exit("worker-2", 0);
    world.exit("worker-0", 1, kLostPeer);
    world.pass(6s);
    EXPECT_EQ(world.status().failures.at(0).replica.name(), total == 10 ? "worker-0" : "worker-2");
  }
}

TEST(Hangs, AHangAfterTheLastStepGetsOneMoreTry) {
  Quartet world("{}");
  world.stacks = std::vector(4, kInDeadEnd);
  world.report("worker-0", R"({"step": 100, "totalSteps": 100, "checkpoint": {"path": "/c/100"}})");
  world.hang(10min);
  world.finishDeletions();
  world.startAll();
  for (auto& [id, each] : world.pods) each.supervised = true;
  EXPECT_LE(world.hang(10min), 1min);
  world.finishDeletions();
  EXPECT_EQ(world.condition("Failed").reason, "HungAfterTraining");
  EXPECT_THAT(world.condition("Failed").message,
              testing::AllOf(HasSubstr("complete, and its last save is /c/100"), HasSubstr("train.py:7")));
}

TEST(Hangs, ARequestIsAnsweredOnceAndItsFramesExpire) {
  Quartet world;
  world.job.stacksRequest = "1";
  world.train(15s);
  const StackRecord record = world.status().stacks.value();
  ASSERT_EQ(record.groups.size(), 2U);
  EXPECT_EQ(record.groups[0], (StackGroup{"1 rank in worker-2", "b\n"}));
  EXPECT_EQ(record.groups[1].who, "3 ranks in worker-0, worker-1, worker-3");
  world.train(6min);
  EXPECT_EQ(world.status().stacks->time, record.time);
  EXPECT_TRUE(world.status().stacks->groups.empty());
}

TEST(Hangs, ReportedStacksAreCutToSizeAndMadePrintable) {
  const ProcessStack wild{
      .count = -3, .place = "\x1b[2J" + std::string(999, 'p'), .frames = std::string(3000, '\a') + "\nf"};
  const auto read = stacksFromJson(stacksToJson({Time(), std::vector(99, wild)}));
  ASSERT_EQ(read->stacks.size(), kMaxStacksOfAPod);
  EXPECT_EQ(read->stacks[0].count, 1);
  EXPECT_EQ(read->stacks[0].place, std::string(kMaxPlaceBytes - 3, 'p') + "...");
  EXPECT_THAT(read->stacks[0].frames, testing::Not(HasSubstr("\a")));
}

TEST(SlowRanks, AreNamedOnlyWhenWellApartInSteadyTraining) {
  const std::vector<std::pair<std::vector<int>, std::string>> cases{
      {{50, 50, 100, 50}, "worker-2"}, {{20, 42, 21, 19}, "worker-1"}, {{90, 95, 99, 92}, ""}, {{4, 12, 5, 4}, ""},
      {{50, 99, 98, 99}, ""},
  };
  for (const auto& [busy, named] : cases) {
    Quartet world;
    world.hang(1min, /*workingRank=*/0);
    world.train(55s, busy);
    EXPECT_FALSE(world.status().slowRank);
    world.train(20s, busy);
    EXPECT_EQ(world.status().slowRank ? world.status().slowRank->replica.name() : "", named);
    world.train(10s, {80, 80, 80, 80});
    EXPECT_FALSE(world.status().slowRank || world.status().holds("SlowRank"));
  }
}

}  // namespace
}  // namespace trainingjob
