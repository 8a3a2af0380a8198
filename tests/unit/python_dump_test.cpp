#include "supervisor/stacks/python_dump.h"

#include <gmock/gmock.h>

#include <random>

#include "protocol/stacks.h"
#include "supervisor/observer/save_timer.h"

namespace trainingjob {
namespace {

const std::string kPackages = "/opt/conda/lib/python3.12/site-packages/";

std::string threadIn(const std::vector<std::pair<std::string, std::string>>& frames) {
  std::string text = "Thread 0x00007f (most recent call first):\n";
  for (const auto& [file, function] : frames)
    text.append("  File \"").append(file).append("\", line 7 in " + function + "\n");
  return text + "\n";
}

TEST(PythonDump, ThePlaceIsTheInnermostFrameOfTheUsersCode) {
  const std::pair<std::string, std::string> barrier{kPackages + "torch/distributed/distributed_c10d.py", "barrier"};
  const std::vector<std::pair<std::string, std::string>> cases{
      {threadIn({barrier, {"/app/data.py", "load"}, {"/app/train.py", "<module>"}}), "load (data.py:7)"},
      {threadIn({{"/usr/lib/python3.11/queue.py", "put"}, {"train, \"2\".py", "log"}}), "log (train, \"2\".py:7)"},
      {threadIn({barrier, {kPackages + "mine/fit.py", "fit"}, {"/opt/conda/bin/mine", "<module>"}}), "fit (fit.py:7)"},
      {threadIn({barrier, {kPackages + "mine/fit.py", "fit"}, {"<frozen runpy>", "_run_code"}}), "fit (fit.py:7)"},
      {threadIn({barrier}), "barrier (distributed_c10d.py:7)"},
  };
  for (const auto& [dump, place] : cases) EXPECT_EQ(parsePythonDump(dump).at(0).place(), place);
}

TEST(PythonDump, LeavesOutTheHookAndWhatAForkHasInherited) {
  const auto threads =
      parsePythonDump("Current t" + threadIn({{"/.trainingjob/python/sitecustomize.py", "serve"}}).substr(1) +
                      threadIn({{kPackages + "torch/utils/data/_utils/worker.py", "_worker_loop"},
                                {"/usr/lib/python3.11/multiprocessing/process.py", "_bootstrap"},
                                {"/app/train.py", "<module>"}}));
  ASSERT_EQ(threads.size(), 1U);
  EXPECT_TRUE(threads[0].isDataWorker() && !threads[0].hasUserFrame());
}

TEST(PythonDump, ADeepStackKeepsTheUsersFrames) {
  std::vector<std::pair<std::string, std::string>> frames(99, {kPackages + "torch/nn/modules/module.py", "_call_impl"});
  frames.emplace_back("/app/train.py", "main");
  EXPECT_THAT(parsePythonDump(threadIn(frames)).at(0).text(), testing::EndsWith("...\nmain (/app/train.py:7)\n"));
}

TEST(PythonDump, AnyTextGivesBoundedFrames) {
  std::mt19937 random(15);
  for (int round = 0; round < 300; ++round) {
    std::string dump =
        threadIn(std::vector(random() % 100, std::pair{std::string(random() % 500, 'p'), std::string("f")}));
    for (int edits = 0; edits < 20; ++edits) dump[random() % dump.size()] = static_cast<char>(random());
    for (const PythonThread& thread : parsePythonDump(dump)) {
      EXPECT_LT(thread.text().size(), kMaxFramesBytes);
      EXPECT_LE(thread.place().size(), kMaxPlaceBytes);
    }
  }
}

TEST(SaveTimer, ASaveCostsTheGapAroundItLessTheUsualOne) {
  for (const Duration pause : {Duration(0), Duration(7000)}) {
    SaveTimer timer;
    Time now;
    for (int step = 0; step < 9; ++step) timer.noteStep(now += 2s);
    timer.noteSave(now + pause);
    EXPECT_FALSE(timer.pause());
    timer.noteStep(now + pause + 2s);
    EXPECT_EQ(timer.pause(), pause);
  }
}

}  // namespace
}  // namespace trainingjob
