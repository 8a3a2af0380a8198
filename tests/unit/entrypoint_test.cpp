#include <gmock/gmock.h>

#include "api/timing.h"
#include "base/json.h"
#include "support/world.h"

namespace trainingjob {
namespace {

// A job whose containers have no command.
struct Entrypoints : World {
  explicit Entrypoints(const std::string& specPatch = "{}") : World(R"({"suspend": true})") {
    triesEntrypoints = true;
    edit(specPatch);
    startAll();
  }
};

TEST(Entrypoint, IsCalledBareOnlyOnceItHasRunUnheardForAWhile) {
  for (const bool isHeard : {false, true}) {
    Entrypoints world;
    world.pass(5s);
    EXPECT_NE(world.condition("Supervised").status, "False");
    world.pod("worker-0").supervised = isHeard;
    world.pass(kTimeToAnswerUnderLoad);
    EXPECT_EQ(world.condition("Supervised").reason == "NoCommand", !isHeard);
    EXPECT_EQ(world.status().phase, Phase::Running);
  }
}

TEST(Entrypoint, AJobThatNeedsTheSupervisorFailsOnlyIfItHasNone) {
  for (const bool isHeard : {false, true}) {
    Entrypoints world(R"({"checkpoint": {"dir": "/c", "store": "s3://saves"}})");
    world.pass(kTimeToAnswerUnderLoad);
    world.pod("worker-0").supervised = isHeard;
    world.pass(kLongestOutage);
    EXPECT_EQ(world.condition("Failed").reason, isHeard ? "" : "NoSupervisor");
  }
}

TEST(Entrypoint, OneThatRunsBareIsNeverASuccessWithoutItsSetup) {
  Entrypoints world(R"({"setup": "pip install x"})");
  world.pass(5min);
  EXPECT_EQ(world.status().phase, Phase::Running);
  world.exit("worker-0", 0);
  EXPECT_EQ(world.condition("Failed").reason, "NoSupervisor");
}

TEST(Entrypoint, ATakeoverIsRememberedUntilTheTemplateChanges) {
  Entrypoints world;
  const auto& takenOver = world.status().records.attempt.pods.takenOver;
  world.pod("worker-0").supervised = true;
  world.crash();
  EXPECT_EQ(std::pair(world.status().attempt, takenOver.size()), std::pair(2, std::size_t{1}));
  world.edit(R"({"template": {"spec": {"containers": [{"name": "main", "image": "static"}]}}})");
  world.pass(2s);
  world.finishDeletions();
  EXPECT_EQ(std::pair(world.status().attempt, takenOver.size()), std::pair(3, std::size_t{0}));
}

TEST(Entrypoint, GetsNoSpareUntilItsSupervisorIsHeard) {
  Entrypoints world(R"({"roles": {"worker": {"spares": 1}}})");
  world.pass(5s);
  EXPECT_EQ(world.pods.size(), 1);
}

}  // namespace
}  // namespace trainingjob
