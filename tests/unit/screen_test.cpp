#include "cli/screen.h"

#include <gtest/gtest.h>

#include <limits>

#include "cli/amounts.h"

namespace trainingjob::cli {
namespace {

constexpr Time kNow{1000h};

Job runningJob() {
  Job job{.ns = "team", .name = "resnet"};
  job.status = {
      .phase = Phase::Running,
      .conditions = {{.type = "Running", .status = "True", .reason = "ReplicasRunning"}},
      .attempt = 2,
      .restarts = 1,
      .roles = {{Role::Worker, {.desired = 3, .running = 3}}},
      .progress = {.step = 50, .totalSteps = 100, .percent = 50, .remaining = 200s, .metrics = {{"loss", "0.41"}}},
      .checkpoint = Checkpoint{.path = "/checkpoints/step-40", .step = 40, .time = kNow - 30s},
      .failures = {{.attempt = 1,
                    .replica = {Role::Worker, 2},
                    .node = "n7",
                    .exitCode = 134,
                    .cause = Cause::Transient,
                    .message = "stream reset",
                    .time = kNow - 60s}},
      .startTime = kNow - 300s};
  return job;
}

std::string draw(const Job& job, Display display = {}) {
  std::string text;
  for (const std::string& line : drawScreen(job, {}, kNow, display)) text += line + "\n";
  return text;
}

TEST(Screen, ShowsARunningJob) {
  Job job = runningJob();
  job.status.tensorboard.url = "http://resnet-tensorboard.team.svc:6006";
  EXPECT_EQ("\n" + draw(job), R"(
Job          team/resnet
Phase        Running, attempt 2, 1 restart, started 5m00s ago
Progress     ███████████████░░░░░░░░░░░░░░░ 50%, step 50/100, 3m20s left
Metrics      loss 0.41
Replicas     worker: 3/3 running
Checkpoint   /checkpoints/step-40, step 40, 30s ago
TensorBoard  http://resnet-tensorboard.team.svc:6006
Failures     Transient: worker-2 on n7, attempt 1, exit code 134, 1m00s ago
             stream reset
)");
}

TEST(Screen, TellsASaveThatIsWrittenFromOneThatHasArrived) {
  Job job = runningJob();
  job.status.mirror = {Checkpoint{.path = "/checkpoints/step-50", .step = 50, .time = kNow - 9s}, 3LL << 29,
                       kNow - 12s};
  EXPECT_TRUE(contains(draw(job), R"(
Checkpoint   /checkpoints/step-40, step 40, 30s ago
Mirror       1.5 GiB behind, for 12s
             written, but not arrived: /checkpoints/step-50, step 50, 9s ago
)")) << draw(job);
  for (const char* type : {"MirrorBehind", "LocalDiskFull", "StartedOver", "ResultsWaiting"})
    job.status.conditions.push_back({type, "True", "", "x"});
  EXPECT_EQ(drawLine(job), "Running, mirror 1.5 GiB behind, MirrorBehind: x, LocalDiskFull: x, StartedOver: x");
}

TEST(Screen, DrawsATransfer) {
  EXPECT_EQ(drawTransfer({1, 1 << 20}, {3, 4 << 20}, 2s, 40),
            "██░░░░░░░░ 25%, 1.0 MiB of 4.0 MiB, 1/3 files, 511.7 KiB/s");
  EXPECT_EQ(drawTransfer({}, {1, 0}, 0s, 40), "██████████ 100%, 0.0 KiB of 0.0 KiB, 0/1 files");
}

TEST(Screen, PromisesNoEndToAJobThatStandsStill) {
  Job job = runningJob();
  job.status.progress.lastProgressTime = kNow - 55s;
  EXPECT_NE(draw(job).find("step 50/100, last step 55s ago\n"), std::string::npos) << draw(job);
  job.status.progress.longestPause = 60s;
  EXPECT_EQ(timeLeft(job.status, kNow), 200s);
}

TEST(Screen, ShowsTheNewestFailureFirst) {
  Job job{.ns = "team", .name = "resnet"};
  job.status.failures = {{.attempt = 1}, {.attempt = 2}};
  EXPECT_LT(draw(job).find("attempt 2"), draw(job).find("attempt 1"));
}

TEST(Screen, WrapsWhatAPendingJobWaitsFor) {
  Job job{.ns = "team", .name = "resnet"};
  job.spec.tensorboard = TensorBoardSpec{};
  job.status.conditions = {{"Running", "False", "Unschedulable", "worker-0 cannot start: no GPU is free"},
                           {"TensorBoardReady", "False", "NoVolume", "éééééééééééééééééééééééééééééé"}};
  EXPECT_EQ("\n" + draw(job, {.width = 40}), R"(
Job          team/resnet
Phase        Pending
             Unschedulable: worker-0
             cannot start: no GPU is
             free
Progress     none reported
Checkpoint   none
TensorBoard  NoVolume:
             ééééééééééééééééééééééééééé
             ééé
Next         kubectl trainingjob wait resnet  # it goes on by itself once that is mended
             kubectl trainingjob delete resnet  # give it up
)");
}

TEST(Screen, KeepsTheClustersControlCharactersOffTheTerminal) {
  Job job = runningJob();
  Status& status = job.status;
  const std::string noisy = "a\x1b[2J\x1b]0;title\a\rb";
  status.failures[0].message = status.failures[0].node = status.checkpoint->path = status.progressSummary = noisy;
  status.progress.metrics[noisy] = job.status.tensorboard.url = noisy;
  status.conditions = {{"Running", "False", noisy, noisy}, {"Stalled", "True", noisy, noisy}};
  EXPECT_EQ((draw(job) + drawLine(job)).find_first_of("\x1b\a\r"), std::string::npos);
  EXPECT_TRUE(contains(draw(job), "Warning      Stalled: a b\n"));
}

TEST(Screen, ColourChangesNoText) {
  const std::string coloured = draw(runningJob(), {.colour = true});
  EXPECT_TRUE(contains(coloured, "\x1b[32mRunning"));
  EXPECT_EQ(withoutEscapes(coloured), draw(runningJob()));
}

TEST(Screen, DrawsTheLossOfAJobThatHasEndedAndSaysWhatToDoNext) {
  Job job = runningJob();
  job.spec.roles[Role::Worker] = {};
  Status& status = job.status;
  status.phase = Phase::Failed;
  status.progress.lossCurve = LossCurve::parse("0:4 100:1");
  status.history = {{.attempt = 1, .fromStep = 0, .lastStep = 55}, {.attempt = 2, .fromStep = 50, .lastStep = 100}};
  status.failures[0].place = "train (train.py:41)";
  for (const char* text : {"▁ 1\n                            ↑               restart\n             steps 0 to 100\n",
                           "stream reset\n             in train (train.py:41)\nNext         kubectl trainingjob logs "
                           "resnet --attempt 1 --index 2  #"})
    EXPECT_TRUE(contains(draw(job), text)) << draw(job);
}

TEST(LossCurve, SeveralShareTheirAxes) {
  EXPECT_EQ(plotTogether({{{{0, 3}, {40, 1}}, {20}}, {{{0, 1}, {10, 1}}}}, 5, 3),
            (std::vector<std::string>{"aa    3", "  Aa ", "bb  a 1", "steps 0 to 40"}));
  EXPECT_EQ(plotTogether({{{{0, 1}, {9, 1}}}, {{{0, 1e3}, {9, 1e3}}}, {{{9, 1e6}}}}, 2, 3),
            (std::vector<std::string>{" c 1e+06", "bb", "aa 1", "steps 0 to 9, on a logarithmic scale"}));
}

TEST(LossCurve, FillsItsRowsAtAnyScale) {
  using Rows = std::vector<std::string>;
  constexpr double kLargest = std::numeric_limits<double>::max();
  EXPECT_EQ(plot({{0, 4}, {30, 1}}, 4, 2), (Rows{"█▃   4", "██▆▁ 1"}));
  EXPECT_EQ(plot({{0, 1}, {1, 1}}, 2, 2), (Rows{"   1", "▁▁ 1"}));
  EXPECT_EQ(plot({{0, kLargest}, {INT64_MAX, -kLargest}}, 2, 2), (Rows{"█  1.8e+308", "█▁ -1.8e+308"}));
  EXPECT_EQ(plot({{5, 1}}, 4, 2), Rows{});
}

}  // namespace
}  // namespace trainingjob::cli
