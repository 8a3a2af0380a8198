#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "checkpoints/series.h"
#include "supervisor/output/output_parser.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::HasSubstr;

// Returns the first step of 400 at which the output shows a divergence that lasts, or 0.
int stepOfVerdict(const std::function<std::string(int)>& outputAt) {
  OutputParser parser;
  for (int step = 1; step <= 400; ++step) {
    parser.feed(Stream::Output, outputAt(step));
    if (const auto& stretch = parser.progress().numbers.divergence(); stretch && stretch->lasts()) return step;
  }
  return 0;
}

std::string logged(int step, const std::string& numbers) { return fmt::format("step {} {}\n", step, numbers); }

std::string drawn(int step, const std::string& loss) {
  return fmt::format("\rTraining: 50%|##  | {}/400 [00:01<00:01, 2.00it/s, loss={}]", step, loss);
}

TEST(Divergence, IsSeenOnceItLasts) {
  EXPECT_EQ(stepOfVerdict([](int s) { return logged(s, s > 120 ? "loss nan" : "loss 0.5"); }), 141);
  EXPECT_EQ(stepOfVerdict([](int s) { return s % 50 != 0 ? "" : logged(s, s > 120 ? "loss inf" : "loss 0.5"); }), 250);
  EXPECT_EQ(stepOfVerdict([](int s) { return logged(s, s > 120 ? "loss 0 grad_norm nan" : "loss 1 grad_norm 1"); }),
            141);
  EXPECT_EQ(stepOfVerdict([](int s) { return logged(s, s > 120 ? "loss 1 grad_norm nan" : "loss 1 grad_norm 1"); }),
            221);
  EXPECT_EQ(stepOfVerdict([](int s) { return logged(s, s > 120 ? "loss nan grad_norm 0" : "loss 1"); }), 141);
  EXPECT_EQ(stepOfVerdict([](int s) { return drawn(s, s > 120 ? "nan" : std::to_string(s)); }), 141);
}

TEST(Divergence, IsNotSeenInASoundRun) {
  const std::vector<std::pair<const char*, std::function<std::string(int)>>> cases{
      {"fp16 finds its scale", [](int s) { return logged(s, s < 40 ? "loss 9 grad_norm inf" : "loss 1 grad_norm 1"); }},
      {"batches are skipped", [](int s) { return logged(s, s % 20 < 5 ? "loss nan" : "loss 1"); }},
      {"a side metric", [](int s) { return logged(s, "loss 1 aux_loss nan val_loss nan acc nan"); }},
      {"a running mean", [](int s) { return logged(s, s > 9 ? "loss nan grad_norm 1" : "loss 1 grad_norm 1"); }},
      {"a side loss that was never finite", [](int s) { return logged(s, "mask_loss nan cls_loss 0.4"); }},
      {"overflows beside a loss of 0",
       [](int s) { return logged(s, s % 100 > 60 ? "loss 0 grad_norm inf" : "loss 0 grad_norm 1"); }},
      {"a loss of 0", [](int s) { return logged(s, "loss 0 grad_norm 0"); }},
      {"a bar keeps one bad batch", [](int s) { return drawn(s, s / 100 == 2 ? "nan" : std::to_string(s / 100)); }},
      {"every rank logs one bad batch",
       [](int s) {
         return s % 50 != 0 ? ""
                            : logged(s, s == 200 ? "loss nan" : "loss 1") + logged(s, s == 200 ? "loss nan" : "loss 1");
       }},
  };
  for (const auto& [name, outputAt] : cases) EXPECT_EQ(stepOfVerdict(outputAt), 0) << name;
}

TEST(Divergence, IsNotSeenWhereAThirdOfTheBatchesAreSkippedAtRandom) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    EXPECT_EQ(stepOfVerdict([&](int s) { return logged(s, random() % 3 == 0 ? "loss nan" : "loss 1"); }), 0) << seed;
  }
}

// A script that reports every tenth step, and saves each time.
struct Diverging : World {
  using World::World;

  void train(int from, int until, int lostAt) {
    startAll();
    for (int step = from; step <= until && status().records.attempt.active(); step += 10) {
      pass(10s);
      report("worker-0",
             fmt::format(R"({{"step": {}, "metrics": {{"loss": {}}}}})", step, step >= lostAt ? "NaN" : "1"));
      pass(1s);
      report("worker-0", checkpointAt(step));
    }
    finishDeletions();
  }
};

TEST(Divergence, RestartsOnceFromTheLastGoodSaveAndFailsIfItComesThereAgain) {
  Diverging world;
  world.train(10, 999, 121);
  EXPECT_EQ(world.status().failures.at(0).cause, Cause::Diverged);
  EXPECT_EQ(world.status().records.attempt.run.resumeFrom, "/c/120");
  world.train(130, 999, 131);
  EXPECT_EQ(world.condition("Failed").reason, "Diverged");
  EXPECT_THAT(world.condition("Failed").message, HasSubstr("from /c/130"));
}

TEST(Divergence, ANewLeaderStillKnowsOfItAndOfTheLastGoodSave) {
  Diverging world(R"({"roles": {"worker": {"replicas": 1}}})");
  world.train(10, 140, 121);
  world.progress = Progress(1);
  world.exit("worker-0", 0);
  EXPECT_EQ(world.status().records.attempt.run.resumeFrom, "/c/120");
}

TEST(Divergence, ASaveWhoseNumberIsNoStepIsJudgedByItsDate) {
  const Time lastFinite(1000s);
  const std::vector<Divergence> known{{.attempt = 1, .step = 130, .lastFiniteStep = 120, .lastFiniteTime = lastFinite}};
  EXPECT_TRUE(followsDivergence({"/c/ckpt-7", 7, 1, lastFinite + 5s}, known));
  EXPECT_FALSE(followsDivergence({"/c/ckpt-6", 6, 1, lastFinite - 5s}, known));
  EXPECT_FALSE(followsDivergence({"/c/step-120", 120, 1, lastFinite + 5s}, known));
  EXPECT_FALSE(followsDivergence({"/c/step-130", 130, 2, lastFinite + 5s}, known));
}

TEST(Divergence, MuchLaterItIsRestartedAgain) {
  Diverging world;
  world.train(10, 999, 121);
  world.train(130, 999, 501);
  EXPECT_EQ(world.status().records.attempt.run.resumeFrom, "/c/500");
}

TEST(Divergence, AJobThatEndsInItHasNotSucceededUnlessItIsIgnored) {
  for (const std::string action : {"Restart", "Fail", "Ignore"}) {
    Diverging world(R"({"roles": {"worker": {"replicas": 1}}, "recovery": {"onDivergence": ")" + action + "\"}}");
    world.train(10, 140, 121);
    world.exit("worker-0", 0);
    EXPECT_EQ(world.status().phase, action == "Restart" ? Phase::Restarting
                                    : action == "Fail"  ? Phase::Failed
                                                        : Phase::Succeeded);
    EXPECT_EQ(world.status().checkpoint->path, action == "Ignore" ? "/c/140" : "/c/120");
    EXPECT_TRUE(world.status().holds("Diverged"));
  }
}

TEST(Divergence, ACrashInItOffersNoLaterSaveAndARecoveryForgetsIt) {
  for (const bool recovers : {false, true}) {
    Diverging world;
    world.train(10, 140, 121);
    if (recovers) world.train(150, 150, 999);
    world.crash();
    EXPECT_EQ(world.status().records.attempt.run.resumeFrom, recovers ? "/c/150" : "/c/120");
  }
}

}  // namespace
}  // namespace trainingjob
