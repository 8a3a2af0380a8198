#include <gmock/gmock.h>

#include <random>

#include "checkpoints/choice.h"
#include "checkpoints/scan.h"
#include "checkpoints/watcher.h"
#include "support/memory_storage.h"
#include "support/save_files.h"

namespace trainingjob {
namespace {

using checkpoints::KeepBy;

std::string saveOfStep(int step) { return zip(std::to_string(step) + std::string(1000, 'w')); }

// A chief's watcher, kept copy and look, over the attempts of one job.
class SavesOfAJob : public testing::Test {
 protected:
  void SetUp() override { startAttempt(); }

  void startAttempt(const std::string& resumedFrom = "") {
    watcher_.emplace(storage_, "/c", checkpoints::Author{uid_, ++attempt_, replicas_});
    shelf_.emplace(storage_, "/c");
    if (const auto resumed = watcher_->adopt("/c/" + resumedFrom)) keep(*resumed);
  }
  void write(const std::string& name, const std::string& bytes) {
    storage_.now += 1min;
    storage_.put("/c/" + name, bytes);
  }
  void writeShards(const std::string& folder, int step, int ranks) {
    storage_.now += 1min;
    for (int rank = 0; rank < ranks; ++rank)
      storage_.put("/c/" + folder + "/rank" + std::to_string(rank) + ".pt", saveOfStep(step));
    storage_.put("/c/" + folder + "/DONE", "");
  }
  bool keep(const checkpoints::WholeSave& save) {
    way_ = save.keepBy;
    return shelf_->keep(save.contents, uid_, save.origin, save.keepBy, [this] {
      duringCopy_();
      return true;
    });
  }
  // Returns the save that the watcher has found whole.
  std::string train(bool isFinite = true) {
    std::string found;
    for (int scans = 0; scans < 3; ++scans) {
      const auto save = watcher_->scan([this] { return now_; }, checkpoints::LastStep{now_ += 1s},
                                       checkpoints::Watcher::Writer::Training);
      if (!save) continue;
      found = save->contents.save.path.substr(3);
      keep(*save);
    }
    if (isFinite) shelf_->confirm();
    return found;
  }
  void save(const std::string& name, int step) {
    write(name, saveOfStep(step));
    ASSERT_EQ(train(), name);
  }
  std::string scanResult() {
    scanResult_ = checkpoints::scanAndRestore(storage_, {"/c", uid_, memoryOf(spec_, status_)}, [] { return true; });
    scanResult_.attempt = attempt_ + 1;
    const SaveChoice choice = chooseSave(scanResult_, spec_, status_, Time::max());
    return choice.newest ? choice.newest->path.substr(3) : "nothing";
  }
  std::size_t copies() { return checkpoints::OwnFiles::in(storage_, "/c").copies.size(); }

  MemoryStorage storage_;
  CheckpointSpec spec_{.dir = "/c"};
  Status status_;
  std::string uid_ = "job";
  int attempt_ = 0;
  int replicas_ = 4;
  Time now_{1000s};
  ScanResult scanResult_;
  KeepBy way_ = KeepBy::Link;
  std::function<void()> duringCopy_ = [] {};
  std::optional<checkpoints::Watcher> watcher_;
  std::optional<checkpoints::CopyShelf> shelf_;
};

TEST_F(SavesOfAJob, AFileThatIsTornInPlaceIsPutBackAsOftenAsItTakes) {
  save("ckpt.pt", 10);
  save("ckpt.pt", 20);
  EXPECT_EQ(way_, KeepBy::Copy);
  for (const std::size_t written : {500, 0, 3}) {
    write("ckpt.pt", saveOfStep(30).substr(0, written));
    EXPECT_EQ(scanResult(), "ckpt.pt");
    EXPECT_EQ(storage_.bytesOf("/c/ckpt.pt"), saveOfStep(20));
    EXPECT_THAT(scanResult_.restored, testing::StartsWith("/c/ckpt.pt comes from the kept copy"));
    startAttempt("ckpt.pt");
    EXPECT_EQ(train(), "");
  }
  EXPECT_EQ(copies(), 1U);
}

TEST_F(SavesOfAJob, ASaveThatWasDeletedBeforeTheNextWasWrittenIsPutBack) {
  for (const bool hasLinks : {true, false}) {
    for (const bool hasBegunTheNext : {true, false}) {
      storage_.files.clear();
      storage_.hasLinks = hasLinks;
      startAttempt();
      writeShards("step_10", 10, 2);
      ASSERT_EQ(train(), "step_10");
      storage_.remove("/c/step_10");
      if (hasBegunTheNext) write("step_20/rank0.pt", saveOfStep(20));
      EXPECT_EQ(scanResult(), "step_10");
      EXPECT_EQ(storage_.bytesOf("/c/step_10/rank1.pt"), saveOfStep(10));
    }
  }
}

TEST_F(SavesOfAJob, AFolderThatIsHalfOverwrittenIsPutBackThoughEachFileIsWhole) {
  write("last/model.pt", saveOfStep(10));
  storage_.put("/c/last/optimizer.pt", saveOfStep(10));
  ASSERT_EQ(train() + train() + train(), "last");
  write("last/model.pt", saveOfStep(20));
  EXPECT_EQ(train(), "");
  EXPECT_EQ(scanResult(), "last");
  EXPECT_EQ(storage_.bytesOf("/c/last/model.pt"), saveOfStep(10));
}

TEST_F(SavesOfAJob, AWholeSaveThatNobodySawIsNotReplacedByTheOlderCopy) {
  save("ckpt.pt", 10);
  write("ckpt.pt", saveOfStep(20));
  EXPECT_EQ(scanResult(), "ckpt.pt");
  EXPECT_EQ(storage_.bytesOf("/c/ckpt.pt"), saveOfStep(20));
}

TEST_F(SavesOfAJob, WhatIsAddedToAWholeSaveLaterDoesNotHaveItReplaced) {
  writeShards("step_10", 10, 2);
  ASSERT_EQ(train(), "step_10");
  write("step_10/export/model.safetensors", safetensors(9000));
  EXPECT_EQ(scanResult(), "step_10");
  EXPECT_EQ(scanResult_.restored, "");
}

TEST_F(SavesOfAJob, SavesThatTheScriptHasRolledBackStayDeleted) {
  for (const int step : {10, 20}) save("step-" + std::to_string(step) + ".pt", step);
  storage_.remove("/c/step-20.pt");
  EXPECT_EQ(scanResult(), "step-10.pt");
}

TEST_F(SavesOfAJob, AnotherJobsSaveIsNoSignOfARollback) {
  write("step-900.pt", saveOfStep(900));
  status_.records.saves.existingUntil = storage_.now;
  startAttempt();
  save("step-10.pt", 10);
  storage_.remove("/c/step-10.pt");
  EXPECT_EQ(scanResult(), "step-10.pt");
}

TEST_F(SavesOfAJob, AnotherJobsLargerSavesDoNotMakeThisOnesExports) {
  write("full-900.pt", zip(std::string(3000, 'w')));
  spec_.existing = ExistingSaves::Resume;
  startAttempt("full-900.pt");
  save("net-910.pt", 910);
  EXPECT_EQ(scanResult(), "net-910.pt");
}

TEST_F(SavesOfAJob, AModelThatIsWrittenAgainAndAgainIsASaveWhateverItsName) {
  write("model.pt", saveOfStep(10));
  train();
  write("model.pt", saveOfStep(20).substr(0, 99));
  EXPECT_EQ(scanResult(), "model.pt");
  EXPECT_EQ(storage_.bytesOf("/c/model.pt"), saveOfStep(10));
}

TEST_F(SavesOfAJob, ACopyThatTheScriptOvertakesIsNeverOffered) {
  save("ckpt.pt", 10);
  duringCopy_ = [this] { write("ckpt.pt", saveOfStep(30)); };
  write("ckpt.pt", saveOfStep(20));
  const auto whole = watcher_->scan([this] { return now_ += 1s; }, {}, checkpoints::Watcher::Writer::Training);
  EXPECT_FALSE(keep(whole.value()));
  write("ckpt.pt", "PK");
  scanResult();
  EXPECT_EQ(storage_.bytesOf("/c/ckpt.pt"), saveOfStep(10));
}

TEST_F(SavesOfAJob, ALinkThatTheScriptWritesThroughIsNeverOfferedAndTheNextIsACopy) {
  save("epoch-1.pt", 10);
  write("epoch-1.pt", saveOfStep(20).substr(0, 99));
  EXPECT_EQ(scanResult(), "nothing");
  save("epoch-1.pt", 20);
  EXPECT_EQ(way_, KeepBy::Copy);
}

TEST_F(SavesOfAJob, AFileThatIsRenamedIntoPlaceIsOnlyLinkedOnceThatIsKnown) {
  save("last.ckpt", 10);
  write("last.ckpt.tmp", saveOfStep(20));
  storage_.move("/c/last.ckpt.tmp", "/c/last.ckpt");
  EXPECT_EQ(train(), "last.ckpt");
  EXPECT_EQ(way_, KeepBy::LinkOrCopy);
}

TEST_F(SavesOfAJob, WithoutLinksAScriptThatKeepsEarlierSavesIsNotCopied) {
  storage_.hasLinks = false;
  save("step-1.pt", 1);
  duringCopy_ = [] { ADD_FAILURE(); };
  save("step-2.pt", 2);
}

TEST_F(SavesOfAJob, TheLastGoodCopyStaysUntilTrainingHasGoneOnFromANewerOne) {
  save("ckpt.pt", 10);
  for (const int step : {20, 30}) {
    write("ckpt.pt", saveOfStep(step));
    train(/*isFinite=*/false);
  }
  EXPECT_EQ(storage_.bytesOf("/c/.trainingjob-saves/copy-1/save/ckpt.pt"), saveOfStep(10));
  EXPECT_EQ(copies(), 2U);
  train();
  EXPECT_EQ(copies(), 1U);
}

TEST_F(SavesOfAJob, TheCopyGivesWayWhenTheNextSaveMightNotFitUnlessItIsAllThatIsLeft) {
  storage_.capacity = 3000;
  save("step-1.pt", 1);
  storage_.remove("/c/step-1.pt");
  write("step-2.pt.tmp", saveOfStep(2));
  shelf_->giveWayIfShort();
  EXPECT_EQ(copies(), 1U);
  storage_.move("/c/step-2.pt.tmp", "/c/step-2.pt");
  storage_.capacity = 4000;
  EXPECT_EQ(train(), "step-2.pt");
  write("train.log", std::string(1700, 'w'));
  shelf_->giveWayIfShort();
  EXPECT_EQ(copies(), 0U);
  save("ckpt.pt", 3);
  EXPECT_EQ(copies(), 0U);
}

TEST_F(SavesOfAJob, AnotherJobsCopyCountsOnlyUnderResume) {
  save("ckpt.pt", 10);
  storage_.remove("/c/ckpt.pt");
  uid_ = "applied again";
  status_.records.saves.unused = true;
  EXPECT_EQ(scanResult(), "nothing");
  EXPECT_EQ(refusalOfExistingSaves(scanResult_), "");
  spec_.existing = ExistingSaves::Resume;
  EXPECT_EQ(scanResult(), "ckpt.pt");
}

TEST_F(SavesOfAJob, ARecordThatLeadsOutOfTheFolderIsIgnored) {
  storage_.put("/c/.trainingjob-saves/copy-1/save/ckpt.pt", saveOfStep(1));
  storage_.put(
      "/c/.trainingjob-saves/copy-1/record.json",
      R"({"jobUid": "job", "path": "../ckpt.pt", "files": [{"name": "ckpt.pt", "role": "State", "bytes": 1031}]})");
  EXPECT_EQ(scanResult(), "nothing");
}

TEST_F(SavesOfAJob, TheSavesOfALaterAttemptAreNewerWhateverItsClockSays) {
  save("step-5.pt", 5);
  save("step-10.pt", 10);
  storage_.now -= 20min;
  startAttempt("step-10.pt");
  for (const int step : {20, 50}) write("step-" + std::to_string(step) + ".pt", saveOfStep(step));
  EXPECT_EQ(scanResult(), "step-50.pt");
  startAttempt("step-50.pt");
  EXPECT_EQ(scanResult(), "step-50.pt");
}

TEST_F(SavesOfAJob, ASaveThatLacksANodesShardsIsPassedOverButNotOneOfASmallerGroup) {
  writeShards("step_10", 10, 4);
  ASSERT_EQ(train(), "step_10");
  startAttempt("step_10");
  writeShards("step_20", 20, 2);
  EXPECT_EQ(train(), "");
  EXPECT_EQ(scanResult(), "step_10");
  replicas_ = 2;
  startAttempt("step_10");
  writeShards("step_20", 20, 2);
  EXPECT_EQ(train(), "step_20");
  EXPECT_EQ(scanResult(), "step_20");
}

TEST_F(SavesOfAJob, ALastingChangeOfShapeIsSoonAccepted) {
  writeShards("step_10", 10, 4);
  std::string offers = train();
  for (const int step : {20, 30, 40}) {
    writeShards("step_" + std::to_string(step), step, 3);
    offers += " " + train();
  }
  EXPECT_THAT(offers, testing::EndsWith("step_40"));
  EXPECT_EQ(scanResult(), "step_40");
}

TEST_F(SavesOfAJob, OnceASaveWasSeenWholeNoKillLeavesTheJobWithNothingOrAnOlderOne) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    storage_.files.clear();
    storage_.hasLinks = random() % 2 == 0;
    const bool overwrites = random() % 2 == 0, deletesFirst = random() % 2 == 0;
    const auto nameOf = [&](int step) { return overwrites ? "ckpt.pt" : "step-" + std::to_string(step) + ".pt"; };
    startAttempt();
    int step = 1;
    save(nameOf(step), step);
    for (int events = 0; events < 12; ++events) {
      if (deletesFirst) storage_.remove("/c/" + nameOf(step));
      if (random() % 2 == 0) {
        ++step;
        save(nameOf(step), step);
        continue;
      }
      if (random() % 4 != 0) write(nameOf(step + 1), saveOfStep(step + 1).substr(0, random() % 1000));
      ASSERT_EQ(scanResult(), nameOf(step)) << seed;
      ASSERT_EQ(storage_.bytesOf("/c/" + nameOf(step)), saveOfStep(step)) << seed;
      storage_.now += std::chrono::minutes(static_cast<int>(random() % 40) - 20) + 1s * (events + 1);
      startAttempt(nameOf(step));
    }
  }
}

TEST_F(SavesOfAJob, AFirstAndAQuietScanCostCallsByWhatIsNewAndNotByWhatIsThere) {
  storage_.listsTypes = false;
  storage_.timePerCall = 30ms;
  for (int step = 1; step <= 1000; ++step) writeShards("step_" + std::to_string(step), step, 2);
  storage_.calls = 0;
  EXPECT_EQ(scanResult(), "step_1000");
  EXPECT_LT(storage_.calls, 200);
  startAttempt("step_1000");
  train();
  storage_.calls = 0;
  train();
  EXPECT_LE(storage_.calls, 3 * 12);
}

}  // namespace
}  // namespace trainingjob
