#include "progress/progress.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/paths.h"
#include "checkpoints/series.h"

namespace trainingjob {
namespace {

constexpr Replica kChief{Role::Chief, 0};
constexpr Replica kWorker{Role::Worker, 0};
constexpr Time kStart{1000s};

TEST(Report, NonFiniteNumbersAreData) {
  Report report =
      parseReport(R"({"step": 3.0, "metrics": {"a": NaN, "b": -Infinity, "c": "0.5", "d": null, "NaN \" x": 1}})");
  EXPECT_EQ(report.step, 3);
  EXPECT_TRUE(std::isnan(report.metrics["a"]) && std::isnan(report.metrics["d"]));
  EXPECT_EQ(report.metrics["b"], -INFINITY);
  EXPECT_EQ(report.metrics["c"], 0.5);
  EXPECT_EQ(report.metrics["NaN \" x"], 1);
}

TEST(Report, RefusesWhatIsMalformed) {
  for (const char* body :
       {"", "[]", "{", R"({"step": -1})", R"({"step": 1.5})", R"({"step": NaN})", R"({"step": 1e30})",
        R"({"metrics": 1})", R"({"metrics": {"": 1}})", R"({"metrics": {"a": "b"}})", R"({"checkpoint": "/a"})",
        R"({"checkpoint": {"path": "/a\n"}})"}) {
    EXPECT_THROW(parseReport(body), MalformedReport) << body;
  }
  EXPECT_THROW(parseReport(std::string(kMaxReportBytes, '[')), MalformedReport);
}

TEST(Progress, BelievesTheLowestRankWhileItReports) {
  Progress progress(1);
  progress.record(kChief, {.step = 5}, kStart);
  progress.record(kWorker, {.step = 9}, kStart + 1s);
  progress.record({Role::Evaluator, 0}, {.step = 99, .metrics = {{"accuracy", 0.9}}}, kStart + 2min);
  EXPECT_EQ(progress.step(), 5);
  EXPECT_EQ(progress.metrics().at("accuracy").value, 0.9);
  progress.record(kWorker, {.step = 10}, kStart + 2min);
  EXPECT_EQ(progress.step(), 10);
}

TEST(Progress, AScriptsOwnWordWinsOverWhatIsInferred) {
  Progress progress(1);
  const Report inferred{
      .step = 7, .totalSteps = 9, .metrics = {{"loss", 7}}, .checkpoint = {{"/seen", 7}}, .vitals = Vitals{}};
  progress.record(kChief, {.step = 1, .vitals = Vitals{}}, kStart);
  progress.record(kWorker, {.step = 2, .metrics = {{"loss", 2}}, .checkpoint = {{"/told", 2}}}, kStart);
  progress.record(kChief, inferred, kStart + 1h);
  EXPECT_EQ(progress.step(), 2);
  EXPECT_EQ(progress.metrics().at("loss").value, 2);
  EXPECT_EQ(progress.checkpoints().back().path, "/told");
}

TEST(Progress, TimeBeforeItWasListeningIsNoPause) {
  Progress progress(1);
  progress.record(kWorker, {.vitals = Vitals{.still = 20h}}, kStart + 24h);
  progress.record(kChief, {.vitals = Vitals{.still = 0s}}, kStart + 24h + 1s);
  EXPECT_EQ(progress.longestPause(), 1s);
}

TEST(Progress, ReadsKubeflowTrainersFormat) {
  Progress progress(1);
  progress.record(kChief, parseReport(R"({"trainerStatus": {"progressPercentage": 10, "metrics": [
    {"name": "current_step", "value": "5"}, {"name": "total_steps", "value": "50"},
    {"name": "loss", "value": "0.5"}, {"name": "stage", "value": "warm-up"}]}})"),
                  kStart);
  EXPECT_EQ(progress.step(), 5);
  EXPECT_EQ(progress.metrics().size(), 1);
  progress.record(kChief, parseReport(R"({"trainerStatus": {"progressPercentage": 100}})"), kStart);
  EXPECT_EQ(progress.step(), 50);
}

TEST(Report, ASupervisorsReportSurvivesTheWire) {
  const Report sent{.step = 3,
                    .metrics = {{"loss", -INFINITY}},
                    .checkpoint = {{"/c/1", 1}},
                    .vitals = Vitals{1s, 2s, 3s, 0.5, true, {1, 2}, "OSError: x"}};
  const Report received = parseReport(formatReport(sent));
  EXPECT_EQ(formatReport(received), formatReport(sent));
  EXPECT_EQ(received.metrics, sent.metrics);
  EXPECT_EQ(received.vitals->idle, 3s);
}

TEST(Progress, TheRateIsThatOfTheLastMinutes) {
  Progress progress(1);
  for (int second = 0; second < 1000; ++second) {
    progress.record(kChief, {.step = second < 500 ? second : 3 * second - 1000}, kStart + Seconds(second));
  }
  EXPECT_EQ(progress.stepsPerSecond(kStart + 1000s), 3);
  EXPECT_LT(progress.stepsPerSecond(kStart + 2h), 0.1);
}

TEST(Progress, KeepsAtMost32MetricsAndAlwaysTheLoss) {
  Progress progress(1);
  for (int i = 0; i < 100; ++i) progress.record(kChief, {.metrics = {{std::to_string(i), 1}}}, kStart);
  progress.record(kChief, {.metrics = {{"loss", 1}}}, kStart);
  EXPECT_EQ(progress.metrics().size(), kMaxMetrics);
  EXPECT_TRUE(progress.metrics().contains("loss"));
}

TEST(Checkpoints, TheHighestStepWins) {
  const Checkpoint current{"/a", 10, 1, kStart};
  EXPECT_TRUE(supersedes({"/a", 11, 2, kStart}, current));
  EXPECT_TRUE(supersedes({"/b", {}, 2, kStart + 1s}, current));
  EXPECT_FALSE(supersedes({"/b", 9, 1, kStart + 1s}, current));
  EXPECT_FALSE(supersedes({"/b", 10, 2, kStart + 1s}, current));
  EXPECT_FALSE(supersedes(current, current));
  const Checkpoint first{"/epoch1_step900.pt", 900, 1, kStart};
  const Checkpoint second{"/epoch2_step100.pt", 100, 1, kStart};
  EXPECT_TRUE(supersedes(second, first));
  EXPECT_FALSE(supersedes(first, second));
}

TEST(Checkpoints, MustLieUnderTheDirectory) {
  for (const char* path : {"/c", "/c/a", "/c//./a"}) EXPECT_TRUE(liesUnder(path, "/c/")) << path;
  for (const char* path : {"/cc/a", "c/a", "/c/../a", "/c/a/../../b", "/"}) EXPECT_FALSE(liesUnder(path, "/c")) << path;
  EXPECT_TRUE(liesUnder("s3://b/run/1", "s3://b/run"));
  EXPECT_FALSE(liesUnder("gs://b/run/1", "s3://b/run"));
}

}  // namespace
}  // namespace trainingjob
