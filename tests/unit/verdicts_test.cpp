#include <gmock/gmock.h>

#include "base/json.h"
#include "render/render.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::string raised(const std::string& error) {
  return "Traceback (most recent call last):\n  File \"train.py\", line 1, in <module>\n" + error + "\n";
}

const std::string kTypo = raised("NameError: name 'modle' is not defined");
const std::string kBadKey = raised("KeyError: 'label'");
const std::string kNoShard = raised("FileNotFoundError: [Errno 2] No such file or directory: '/data/shard-7.tar'");
const std::string kOutage = raised("requests.exceptions.HTTPError: 503 Server Error: Service Unavailable");

// Fails the attempts with these logs in turn, and then with the last, until the job ends. Returns how many ran.
int attemptsUntilFailed(World& world, const std::vector<std::string>& logs) {
  for (std::size_t turn = 0; !world.status().finished() && turn < 1000; ++turn, world.backOff())
    world.crash("worker-0", logs[std::min(turn, logs.size() - 1)]);
  return world.status().attempt;
}

TEST(Verdicts, AJobEndsAsSoonAsItsErrorsProveThatRestartsDoNotHelp) {
  const std::string noMemory = raised("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB");
  const std::string twoTries = R"({"recovery": {"maxRestartsWithoutProgress": 1}})";
  const std::vector<std::tuple<std::string, std::vector<std::string>, int, std::string>> cases{
      {"{}", {kTypo}, 1, "Permanent"},
      {"{}", {kBadKey}, 2, "Permanent"},
      {"{}", {noMemory}, 2, "DeviceOutOfMemory"},
      {"{}", {kNoShard, kBadKey}, 3, "Permanent"},
      {"{}", {kBadKey, kOutage, kOutage, kBadKey}, 4, "Permanent"},
      {"{}", {kBadKey, kNoShard, kBadKey, kNoShard}, 4, "Permanent"},
      {"{}", {"it broke"}, 4, "NoProgress"},
      {twoTries, {"it broke"}, 2, "NoProgress"},
      {twoTries, {kOutage}, 2, "NoProgress"},
      {R"({"recovery": {"maxRestarts": 0}})", {kBadKey}, 1, "Permanent"},
      {R"({"recovery": {"patienceSeconds": 0}})", {kOutage}, 1, "NoProgress"},
      {R"({"recovery": {"rules": [{"action": "Restart"}]}})", {kTypo}, 4, "NoProgress"}};
  for (const auto& [spec, logs, attempts, reason] : cases) {
    World world(spec);
    EXPECT_EQ(attemptsUntilFailed(world, logs), attempts) << spec << logs.front();
    EXPECT_EQ(world.condition("Failed").reason, reason) << spec << logs.front();
  }
}

TEST(Verdicts, AnErrorThatComesAgainAfterFurtherStepsIsNoProofOfABug) {
  World world;
  world.report("worker-0", checkpointAt(10));
  for (const int step : {15, 18, 18}) {
    ASSERT_FALSE(world.status().finished());
    world.report("worker-0", dumpJson({{"step", step}}));
    world.crash("worker-0", kNoShard);
    world.backOff();
  }
  EXPECT_EQ(world.status().phase, Phase::Failed);
}

TEST(Patience, AnOutageIsBorneForAnHourWithTriesUnderAMinuteApartAndNoPodsBetween) {
  World world;
  const Time start = world.now;
  for (world.crash("worker-0", kOutage); !world.status().finished(); world.crash("worker-0", kOutage)) {
    EXPECT_TRUE(world.status().restarts == 1 || world.wanted().empty());
    ASSERT_LE(world.backOff(), 35s);
  }
  EXPECT_GE(world.now - start, 1h);
  EXPECT_LT(world.now - start, 61min);
  EXPECT_THAT(world.condition("Failed").message, HasSubstr("patienceSeconds from 3600"));
}

TEST(Patience, AnOutageLeavesTheLimitForOtherFailuresWhole) {
  World world;
  std::vector logs(20, kOutage);
  logs.emplace_back("it broke");
  EXPECT_EQ(attemptsUntilFailed(world, logs), 24);
}

TEST(Patience, StartsAnewOnceTheJobHasTrainedForAWhile) {
  World world;
  world.report("worker-0", checkpointAt(10));
  world.report("worker-0", R"({"step": 900})");
  for (int outages = 0; outages < 2; ++outages) {
    for (int tries = 0; tries < 6; ++tries, world.backOff()) world.crash("worker-0", kOutage);
    world.startAll();
    world.report("worker-0", R"({"step": 11})");
    world.pass(70min);
    world.report("worker-0", R"({"step": 500})");
  }
  EXPECT_FALSE(world.status().finished());
}

TEST(Patience, TwoBlipsHoursApartAreNoOutage) {
  World world;
  world.report("worker-0", checkpointAt(10));
  for (int blips = 0; blips < 4; ++blips) {
    world.startAll();
    world.pass(2h);
    world.crash("worker-0", kOutage);
    world.backOff();
  }
  EXPECT_FALSE(world.status().finished());
}

TEST(Verdicts, TheSameUnknownErrorTwiceFromOneNodeMakesThePodsPreferAnother) {
  World world;
  world.crash("worker-0", "it broke at 1");
  EXPECT_TRUE(world.status().records.recovery.suspectNodes.empty());
  world.crash("worker-0", "it broke at 2");
  world.backOff();
  const Json affinity = child(parseJson(renderPod(world.job, world.pod("worker-0").id, {})), "spec", "affinity");
  EXPECT_THAT(dumpJson(affinity), HasSubstr(R"("operator":"NotIn","values":["node-0"])"));
  EXPECT_THAT(dumpJson(affinity), testing::Not(HasSubstr("required")));
}

// Runs a job that saves twice and then crashes, with `attempt` for each attempt after that.
std::vector<std::string> resumesOf(World& world, const std::function<void(const std::string&)>& attempt) {
  world.report("worker-0", checkpointAt(10));
  world.report("worker-0", checkpointAt(20));
  world.crash("worker-0", "the first crash");
  std::vector<std::string> resumes;
  for (; !world.status().finished() && resumes.size() < 10; world.backOff()) {
    resumes.push_back(world.status().records.attempt.run.resumeFrom);
    attempt(resumes.back());
  }
  return resumes;
}

TEST(Fallback, TheCheckpointBeforeIsTriedAfterTheSameErrorTwiceAndTheNewestIsNotLost) {
  World world;
  EXPECT_THAT(resumesOf(world, [&](auto&) { world.crash("worker-0", kBadKey); }),
              ElementsAre("/c/20", "/c/20", "/c/10"));
  EXPECT_EQ(world.status().checkpoint->path, "/c/20");
}

TEST(Fallback, IsNotForErrorsThatDifferNorForATypo) {
  World world;
  const auto differing = [&](auto&) { world.crash("worker-0", world.status().attempt % 2 == 0 ? kBadKey : kNoShard); };
  EXPECT_THAT(resumesOf(world, differing), Each("/c/20"));
  World typo;
  EXPECT_THAT(resumesOf(typo, [&](auto&) { typo.crash("worker-0", kTypo); }), ElementsAre("/c/20"));
}

TEST(Fallback, ASaveThatIsAlwaysBrokenIsNotRetriedForEver) {
  World world;
  const auto resumes = resumesOf(world, [&](const std::string& from) {
    if (from == "/c/10") world.report("worker-0", checkpointAt(20));
    world.crash("worker-0", from == "/c/10" ? "" : kBadKey);
  });
  EXPECT_THAT(resumes, ElementsAre("/c/20", "/c/20", "/c/10", "/c/20", "/c/20"));
}

TEST(Fallback, AnUnknownErrorTriesAnotherNodeFirstAndReturnsToTheNewestInTheEnd) {
  World world;
  EXPECT_THAT(resumesOf(world, [&](auto&) { world.crash(); }),
              ElementsAre("/c/20", "/c/20", "/c/20", "/c/10", "/c/20", "/c/20"));
}

TEST(Fallback, IsNotForAPodThatNeverRan) {
  World world;
  const auto resumes = resumesOf(world, [&](auto&) {
    world.pod("worker-0").terminal = true;
    world.pod("worker-0").rejection = {"OutOfcpu", "Pod was rejected"};
    world.settle();
  });
  EXPECT_THAT(resumes, Each("/c/20"));
}

TEST(Fallback, IsNotForANetworkFaultNorForAnAttemptThatTrained) {
  World cutOff;
  EXPECT_THAT(resumesOf(cutOff, [&](auto&) { cutOff.crash("worker-0", kLostPeer); }), Each("/c/20"));
  World trained;
  const auto resumes = resumesOf(trained, [&](auto&) {
    trained.report("worker-0", R"({"step": 21})");
    trained.crash("worker-0", kBadKey);
  });
  EXPECT_THAT(resumes, ElementsAre("/c/20", "/c/20"));
}

}  // namespace
}  // namespace trainingjob
