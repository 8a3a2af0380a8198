#include <gmock/gmock.h>

#include "support/trained_world.h"

namespace trainingjob {
namespace {

using Order = Directive::Order;

// Three workers, whose supervisors have said whether the script handles the save signal.
struct Draining : TrainedWorld {
  explicit Draining(const std::vector<bool>& handles = {true, false, false}) {
    for (int index = 0; index < 3; ++index)
      progress.record({Role::Worker, index}, {.vitals = Vitals{.handlesSaveSignal = handles.at(index)}}, now);
  }

  void evict() {
    markDeleted(pod("worker-1"));
    settle();
  }
  void reach(const std::vector<SaveStep>& steps) {
    for (int index = 0; index < 3; ++index)
      progress.record({Role::Worker, index}, {.vitals = Vitals{.saveStep = steps.at(index)}}, now);
    pass(1s);
  }
  void reach(SaveStep all) { reach(std::vector(3, all)); }
  Order order() { return directiveOf("worker-0").order; }
};

TEST(PlannedSave, IsAskedForThoughAKubeletIsLateWithItsLease) {
  Draining world;
  world.pod("worker-2").unreachableSince = world.now;
  world.pod("worker-2").onlyItsLeaseLapsed = true;
  world.evict();
  EXPECT_EQ(world.order(), Order::Prepare);
}

TEST(PlannedSave, NeedsAHandlerAndASupervisorForItInEveryRank) {
  const std::vector<std::pair<std::vector<bool>, Order>> cases{
      {{false, false, true}, Order::Prepare},
      {{false, false, false}, Order::Stop},
  };
  for (const auto& [handles, order] : cases) {
    Draining world(handles);
    world.evict();
    EXPECT_EQ(world.order(), order);
  }
  Draining partlyBare;
  partlyBare.pod("worker-2").supervised = false;
  partlyBare.evict();
  EXPECT_EQ(partlyBare.order(), Order::Stop);
}

TEST(PlannedSave, DoesNotFollowACrash) {
  Draining world;
  world.failInPlace("worker-1");
  EXPECT_EQ(world.order(), Order::Stop);
}

TEST(PlannedSave, NoRankIsSignalledWhileAnotherStillWritesAnEarlierSave) {
  Draining world;
  world.evict();
  world.reach({SaveStep::Preparing, SaveStep::Ready, SaveStep::Ready});
  world.pass(10s);
  EXPECT_EQ(world.order(), Order::Prepare);
  world.reach(SaveStep::Ready);
  EXPECT_EQ(world.order(), Order::Save);
  EXPECT_EQ(world.directiveOf("worker-1").order, Order::Save);
}

TEST(PlannedSave, EndsWithTheSaveOrTheProcessesOrTheLeavingPodsGrace) {
  const std::vector<std::function<void(Draining&)>> ends{
      [](Draining& world) { world.train(); },
      [](Draining& world) { world.reach(SaveStep::Ended); },
      [](Draining& world) { world.pass(*world.pod("worker-1").graceEnd - world.now); },
      [](Draining& world) {
        world.finishDeletions();
        world.pod("worker-1").graceEnd = world.now;
        world.pass(20s);
        EXPECT_TRUE(world.status().records.attempt.isIn<stage::Saving>());
        world.pass(10s);
      },
  };
  for (const auto& end : ends) {
    Draining world;
    world.evict();
    world.reach(SaveStep::Ready);
    world.reach({SaveStep::Signalled, SaveStep::Ended, SaveStep::Ended});
    EXPECT_EQ(world.order(), Order::Save);
    end(world);
    EXPECT_FALSE(world.status().records.attempt.isIn<stage::Saving>());
    EXPECT_EQ(world.status().records.recovery.plannedStops, 1);
  }
}

TEST(PlannedSave, ASuspensionKeepsThePodsForTheSavesGraceAtMost) {
  Draining world;
  world.edit(TrainedWorld::patched(R"({"suspend": true})"));
  world.reach(SaveStep::Ready);
  world.pass(119s);
  EXPECT_EQ(world.wanted(), "worker-0 worker-1 worker-2");
  world.pass(1s);
  EXPECT_EQ(world.wanted(), "");
}

TEST(PlannedSave, AChiefThatSavesAndExitsWithZeroHasNotFinished) {
  Draining world;
  world.evict();
  world.reach(SaveStep::Ready);
  world.exit("worker-0", 0);
  world.reach(SaveStep::Ended);
  world.obey();
  world.finishDeletions();
  EXPECT_EQ(world.status().attempt, 2);
}

TEST(LeavingNodes, AnUrgentNoticeActsAtOnceAndAnotherAfterTheNextSave) {
  for (const bool urgent : {true, false}) {
    Draining world;
    world.pass(1s);
    world.pod("worker-2").notice = {.taint = "going", .urgent = urgent, .since = world.now};
    world.pass(1s);
    EXPECT_EQ(world.order(), urgent ? Order::Prepare : Order::Run);
    world.train();
    EXPECT_EQ(world.status().failures.at(0).replica.name(), "worker-2");
    EXPECT_TRUE(world.status().records.recovery.suspectNodes.contains(world.pod("worker-2").node));
  }
}

TEST(LeavingNodes, APodThatWasPlacedInSpiteOfTheTaintStays) {
  Draining world;
  world.pod("worker-2").notice = {.taint = "going", .urgent = true, .since = world.pod("worker-2").createdAt - 1s};
  world.pass(1min);
  EXPECT_EQ(world.order(), Order::Run);
}

// A new leader finds the taint on the node, and cannot tell when it came.
TEST(LeavingNodes, ATaintWithNoDateStopsOnlyAPodThatItWouldHaveRepelled) {
  struct Case {
    bool repels;
    std::vector<std::string> tolerated;
    Order order;
  };
  for (const auto& [repels, tolerated, order] : std::vector<Case>{{true, {"other"}, Order::Prepare},
                                                                  {true, {"going"}, Order::Run},
                                                                  {true, {""}, Order::Run},
                                                                  {false, {}, Order::Run}}) {
    Draining world;
    world.pod("worker-2").toleratedTaints = tolerated;
    world.pod("worker-2").notice = {.taint = "going", .urgent = true, .repels = repels};
    world.pass(1s);
    EXPECT_EQ(world.order(), order);
  }
}

}  // namespace
}  // namespace trainingjob
