#include <gmock/gmock.h>

#include "checkpoints/disk.h"
#include "supervisor/warm/read_ahead.h"
#include "supervisor/warm/rehearsal.h"
#include "support/temporary_folder.h"

namespace trainingjob {
namespace {

TEST(WarmStart, OnlyPythonWithNothingBeforeItIsStartedEarly) {
  using Words = std::vector<std::string>;
  const TemporaryFolder folder;
  const std::vector<std::pair<std::string, std::string>> scripts{
      {"plain", "#!/opt/bin/python3.11\n"},
      {"env", "#!/usr/bin/env python3\n"},
      {"long", "#!/bin/sh\n'''exec' \"/opt/bin/python\" \"$0\" \"$@\"\n' '''\n"},
      {"isolated", "#!/usr/bin/python3 -I\n"},
      {"shell", "#!/bin/sh\npython train.py\n"}};
  for (const auto& [name, text] : scripts) {
    checkpoints::Disk().write(folder.path / name, text);
    std::filesystem::permissions(folder.path / name, std::filesystem::perms::owner_all);
  }
  const std::vector<std::pair<Words, Words>> cases{{{"python", "-u", "train.py", "-I"}, {"python", "-u"}},
                                                   {{"/usr/bin/python3", "-m", "train"}, {"/usr/bin/python3"}},
                                                   {{"plain", "x"}, {"/opt/bin/python3.11"}},
                                                   {{"env"}, {"python3"}},
                                                   {{"long"}, {"/opt/bin/python"}},
                                                   {{"python", "-uE", "train.py"}, {}},
                                                   {{"python", "-c", "print()"}, {}},
                                                   {{"python2", "train.py"}, {}},
                                                   {{"python"}, {}},
                                                   {{"isolated"}, {}},
                                                   {{"shell"}, {}},
                                                   {{"missing"}, {}}};
  for (const auto& [words, interpreter] : cases)
    EXPECT_EQ(asPythonCommand(words, "/nowhere:" + folder.path.native()).interpreter, interpreter) << words[0];
}

TEST(ReadAhead, LeavesEachRanksOwnShareAloneAndStopsWhenItIsNoLongerWanted) {
  const TemporaryFolder folder;
  for (const char* name : {"model-00001-of-00002.safetensors", "optimizer.pt", "__3_0.distcp", "rng_state_1.pth",
                           "zero_pp_rank_0_mp_rank_00_optim_states.pt", "inner/file"})
    checkpoints::Disk().write(folder.path / name, "12345");
  EXPECT_EQ(readAhead(folder.path, [] { return true; }), 10);
  EXPECT_EQ(readAhead(folder.path, [] { return false; }), 5);
  EXPECT_EQ(readAhead(folder.path / "rng_state_1.pth", [] { return true; }), 5);
  EXPECT_EQ(readAhead(folder.path / "missing", [] { return true; }), 0);
}

}  // namespace
}  // namespace trainingjob
