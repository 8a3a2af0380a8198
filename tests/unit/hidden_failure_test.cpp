#include "supervisor/hidden_failure.h"

#include <gtest/gtest.h>

#include "supervisor/stacks/hook_files.h"

namespace trainingjob {
namespace {

Time second(double seconds) { return Time(Duration(std::llround(1000 * seconds))); }

constexpr int kWasKilled = -1;

// A Python that ran between two times. The last step of each case is at 100 s, and the command ends at 200 s.
NotedProcess python(const std::string& words, double from, double until, int exitCode = 0) {
  NotedProcess process{
      .pid = static_cast<pid_t>(10 * from + 2), .startedAt = second(from), .command = "python " + words + " "};
  if (exitCode == kWasKilled) return process;
  process.endedAt = second(until);
  process.exitCode = exitCode;
  return process;
}

NotedProcess having(bool NotedProcess::* trait, NotedProcess process) {
  process.*trait = true;
  return process;
}

NotedProcess inBackground(const NotedProcess& process) { return having(&NotedProcess::isInBackground, process); }

NotedProcess limitedTo(Duration limit, NotedProcess process) {
  process.timeLimit = limit;
  return process;
}

NotedProcess childOf(const NotedProcess& parent, NotedProcess process) {
  process.parent = parent.pid;
  return process;
}

struct ShellCase {
  const char* name;
  std::vector<NotedProcess> processes;
  int expected;
  std::string output;
};

int judged(const ShellCase& each, bool showsSteps) {
  CleanExit exit{.processes = each.processes,
                 .time = second(200),
                 .shellScript = "python train.py; echo done",
                 .endOfOutput = each.output};
  if (showsSteps) exit.lastStep = {second(99.9), second(100.3)};
  return exitCodeOfTrainer(exit);
}

TEST(HiddenFailure, TheLastProcessThatTrainedDecides) {
  const auto finished = python("train.py", 1, 101), crashed = python("train.py", 1, 101, 1);
  const auto killed = python("train.py", 1, 0, kWasKilled), driver = python("launch.py", 0, 102);
  const auto killable = having(&NotedProcess::isKillable, killed);
  const std::vector<ShellCase> cases{
      {"it finished", {finished}, 0},
      {"a traceback that it caught",
       {finished},
       0,
       "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nOSError: x\n"},
      {"it raised", {crashed}, 1},
      {"it exited 3", {python("train.py", 1, 101, 3)}, 3},
      {"it was killed", {killed}, 137},
      {"it crashed",
       {killed},
       139,
       "run.sh: line 3:    12 Segmentation fault      (core dumped) python train.py\ndone\n"},
      {"an upload followed", {crashed, python("upload.py", 102, 150)}, 1},
      {"an upload followed at once", {killed, python("upload.py", 100.1, 150)}, 137},
      {"an evaluation by the same script followed", {crashed, python("train.py --eval", 102, 150)}, 1},
      {"a plot failed", {finished, python("plot.py", 102, 103, 1)}, 0},
      {"a probe failed first", {python("-c import", 0, 0.5, 1), finished}, 0},
      {"the last try worked", {python("train.py", 1, 50, 1), python("train.py --resume", 51, 101)}, 0},
      {"it worked after a kill", {killed, python("train.py", 51, 101)}, 0},
      {"it had nothing left to do", {crashed, python("train.py", 102, 103)}, 0},
      {"the last try failed too", {python("train.py", 1, 50, 1), python("train.py", 51, 101, 2)}, 2},
      {"a monitor was killed", {python("watch.py", 0, 0, kWasKilled), finished}, 0},
      {"a monitor failed later", {python("watch.py", 0, 105, 1), finished}, 0},
      {"a monitor outlived it", {python("watch.py", 0, 105), crashed}, 1},
      {"a monitor ended first", {inBackground(python("watch.py", 0, 100.5)), crashed}, 1},
      {"its twin finished", {inBackground(python("twin.py", 0, 101)), inBackground(killed)}, 137},
      {"an evaluation showed the last steps",
       {having(&NotedProcess::usedFramework, python("train.py", 1, 80, 1)), python("evaluate.py", 81, 101)},
       1},
      {"a slow installation failed first", {python("-m pip", 1, 80, 1), python("train.py", 81, 101)}, 0},
      {"a filter outlived it", {killed, having(&NotedProcess::isFilter, python("stamp.py", 1.1, 102))}, 137},
      {"timeout ended it", {limitedTo(100s, killed)}, 0},
      {"timeout ended its torchrun", {limitedTo(100s, crashed)}, 0},
      {"it died before its timeout", {limitedTo(1h, killed)}, 137},
      {"its shell ended it", {killable}, 0},
      {"its shell saw it killed", {killable}, 137, "Killed\n"},
      {"its shell saw it terminated", {killed}, 0, "Terminated\ndone\n"},
      {"its driver took no notice", {driver, childOf(driver, crashed)}, 1},
      {"its helper failed", {having(&NotedProcess::usedFramework, driver), childOf(driver, crashed)}, 0},
      {"its driver ended it", {driver, childOf(driver, killed)}, 0},
  };
  for (const ShellCase& each : cases) EXPECT_EQ(judged(each, /*showsSteps=*/true), each.expected) << each.name;
}

TEST(HiddenFailure, WithNoStepAnyScriptThatFailedCountsUnlessLongWorkFollowed) {
  const auto longRun = having(&NotedProcess::usedFramework, python("train.py", 1, 100));
  const std::vector<ShellCase> cases{
      {"a typo", {python("train.py", 1, 2, 1)}, 1},
      {"a typo after the preparation", {python("prepare.py", 1, 100), python("train.py", 101, 102, 1)}, 1},
      {"an evaluation followed a typo", {python("train.py", 1, 2, 1), python("evaluate.py", 3, 100)}, 1},
      {"hours of work followed a probe", {python("probe.py", -9000, -8999, 1), python("train.py", -8998, 100)}, 0},
      {"a probe that may fail", {having(&NotedProcess::isOptional, python("probe.py", 0, 1, 1)), longRun}, 0},
      {"an installation failed first", {python("-m pip", 0, 1, 1), longRun}, 0},
      {"an upload followed a crash", {python("train.py", 1, 100, 1), python("upload.py", 101, 102)}, 1},
      {"a plot that may fail", {longRun, having(&NotedProcess::isOptional, python("plot.py", 101, 102, 1))}, 0},
      {"a second try worked", {python("train.py", 1, 100, 1), python("train.py", 101, 102)}, 0},
  };
  for (const ShellCase& each : cases) EXPECT_EQ(judged(each, /*showsSteps=*/false), each.expected) << each.name;
}

TEST(HiddenFailure, WithNoHookTheLogDecides) {
  const std::string traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nOSError: x\n";
  const std::vector<ShellCase> cases{
      {"a traceback", {}, 1, "step 9 loss 1\n" + traceback + "done\n"},
      {"a kill", {python("-m pip", 0, 5)}, 137, "step 9 loss 1\nKilled\ndone\n"},
      {"steps went on", {}, 0, traceback + "step 9 loss 1\n"},
      {"an early stop", {}, 0, "step 9 loss 1\nstopping early\n"},
      {"the word in a sentence", {}, 0, "step 9 loss 1\nKilled the monitor\n"},
  };
  for (const ShellCase& each : cases) EXPECT_EQ(judged(each, /*showsSteps=*/true), each.expected) << each.name;
}

TEST(HiddenFailure, AScriptThatEndsWithItsPythonHidesNothing) {
  const std::vector<std::pair<std::string, int>> cases{{"export PYTHONPATH=.\npython train.py \\\n --lr 1 2>&1\n", 0},
                                                       {"cd a && X=1 /opt/bin/torchrun train.py", 0},
                                                       {"python train.py | tee log", 1}};
  for (const auto& [script, code] : cases) {
    const std::string log = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nOSError: x\n";
    EXPECT_EQ(exitCodeOfTrainer({.shellScript = script, .endOfOutput = log}), code) << script;
  }
}

TEST(ProcessNotes, AnExitCodeMayBeAnyByte) {
  for (int code = 0; code < 256; ++code) {
    const std::string notes = "\nstart\t7\t1000\t0\t3\t0\t\tpython a.py \nend\t7\t2000\t1\t\t\nexit\t7\t" +
                              std::string(1, static_cast<char>(code)) + "\nstart\t8\t3000\t0\t-1\t0\t\tpython b.py ";
    const auto processes = parseNotes(notes);
    ASSERT_EQ(processes.size(), 2U);
    EXPECT_EQ(processes[0].exitCode, code);
    EXPECT_EQ(rankThatLeft(processes), code == 0 ? std::optional(3) : std::nullopt);
  }
}

TEST(StepTimes, CountOnlyWhatFollowedTheSave) {
  const std::array<std::int64_t, 4> times{1000, 2000, 3000, 4000};
  const std::string_view file(reinterpret_cast<const char*>(times.data()), sizeof(times));
  EXPECT_EQ(stepsAfter(second(2.5), file), 2);
  EXPECT_EQ(stepsAfter(Time(), file), 4);
  EXPECT_EQ(stepsAfter(Time(), ""), std::nullopt);
}

}  // namespace
}  // namespace trainingjob
