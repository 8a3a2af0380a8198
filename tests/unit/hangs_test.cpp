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
      if (const auto askedAt = status().records.stacksAskedAt; askedAt && answers)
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
  ProcessStack inBarrier = kInAllReduce, elsewhere = kInAllReduce;
  inBarrier.waitsIn = "barrier";
  elsewhere.place = "log (train.py:9)";
  const ProcessStack frozen{.place = "python (state T)", .stopped = true};
  const std::vector<std::tuple<std::vector<ProcessStack>, std::string, std::string>> cases{
      {{kInAllReduce, kInAllReduce, kLoading, kInAllReduce},
       "worker-2",
       "worker-2 is in load_batch (data.py:41); the other 3 ranks wait in all_reduce;"},
      {{kInAllReduce, kLoading, kLoading, kLoading},
       "worker-1",
       "worker-1 and 2 more are in load_batch (data.py:41); worker-0 waits in all_reduce;"},
      {{kInAllReduce, inBarrier, kInAllReduce, kInAllReduce}, "worker-1", "worker-1 waits in barrier, at train"},
      {{kInAllReduce, kInAllReduce, kInAllReduce, elsewhere}, "worker-3", "3 ranks wait in all_reduce, at train"},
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

TEST(Hangs, APauseAfterEachSaveCostsOneRestart) {
  Quartet world;
  world.hang(10min);
  world.begin();
  world.train(1min);
  world.report("worker-0", checkpointAt(world.step));
  EXPECT_EQ(world.hang(10min), 10min);
}

TEST(Hangs, QuickLearnsTheWaitsThatHavePassed) {
  Quartet world;
  world.longestBlocked = 80s;
  world.train(20s);
  EXPECT_EQ(world.hang(10min), 245s);
}

TEST(Hangs, OnlyTheSamePlaceAndStepTurnQuickOff) {
  for (const bool sameStep : {true, false}) {
    Quartet world;
    world.hang(10min);
    world.begin();
    if (!sameStep) world.train(5s);
    EXPECT_EQ(world.hang(10min), sameStep ? 10min : 105s);
    EXPECT_EQ(world.status().records.recovery.stallsCareful, sameStep);
  }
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
