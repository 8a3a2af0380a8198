#include <gmock/gmock.h>

#include "api/timing.h"
#include "base/json.h"
#include "support/world.h"

namespace trainingjob {
namespace {

// A job whose containers have no command.
struct Entrypoints : World {
  explicit Entrypoints(const std::string& specPatch = "{}") : World(specPatch) {
    for (auto& [id, made] : pods) made.byEntrypoint = true;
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
    Entrypoints world(R"({"setup": "pip install x"})");
    world.pass(kTimeToAnswerUnderLoad);
    world.pod("worker-0").supervised = isHeard;
    world.pass(kLongestOutage);
    EXPECT_EQ(world.condition("Failed").reason, isHeard ? "" : "NoSupervisor");
  }
}

TEST(Entrypoint, OneThatRunsBareIsNeverASuccessWithoutItsSetup) {
  Entrypoints world(R"({"setup": "pip install x"})");
  world.exit("worker-0", 0);
  EXPECT_EQ(world.condition("Failed").reason, "NoSupervisor");
}

TEST(Entrypoint, GetsNoSpareUntilItsSupervisorIsHeard) {
  Entrypoints world(R"({"roles": {"worker": {"spares": 1}}})");
  world.pass(5s);
  EXPECT_EQ(world.pods.size(), 1);
}

}  // namespace
}  // namespace trainingjob
