#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "checkpoints/disk.h"
#include "checkpoints/names.h"
#include "checkpoints/watcher.h"
#include "support/save_files.h"

namespace trainingjob {
namespace {

namespace fs = std::filesystem;
using checkpoints::LastStep;
using Writer = checkpoints::Watcher::Writer;

// The file system's clock is decades ahead of ours.
class CheckpointWatcherTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "checkpoints-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    base_ = pattern;
    startAfresh();
  }
  void TearDown() override { fs::remove_all(base_); }

  void startAttempt() { watcher_.emplace(disk_, directory_.string(), checkpoints::Author{"job", ++attempts_}); }
  void startAfresh() {
    directory_ = base_ / std::to_string(++runs_);
    startAttempt();
  }

  // Tests write faster than the kernel's clock ticks, so each write is given a date of its own.
  void write(const std::string& name, const std::string& bytes = zip()) {
    const fs::path path = directory_ / name;
    fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
    lastWrite_ += 1ms;
    for (fs::path changed = path; changed != base_; changed = changed.parent_path()) {
      if (changed == path || !written_.contains(path)) fs::last_write_time(changed, lastWrite_);
    }
    written_.insert(path);
  }
  void writeAll(const Files& files) {
    for (const auto& [name, bytes] : files) write(name, bytes);
  }

  std::string scan(const std::optional<LastStep>& lastStep, Writer writer = Writer::Training) {
    const auto offer = watcher_->scan([this] { return now_; }, lastStep, writer);
    now_ += 1s;
    if (!offer || offer->isGuess) return "";
    return std::string(checkpoints::loadablePath(offer->contents.save.path).substr(directory_.string().size() + 1)) +
           "@" + std::to_string(offer->step.value_or(-1));
  }
  // All that is offered while steps go on.
  std::string train(int seconds = 4) {
    std::string offers;
    while (seconds-- > 0) offers += scan(LastStep{now_ - 1ms, 555});
    return offers;
  }

  fs::path base_, directory_;
  checkpoints::Disk disk_;
  std::optional<checkpoints::Watcher> watcher_;
  int attempts_ = 0;
  Time now_{1000s};
  fs::file_time_type lastWrite_ = fs::file_time_type::clock::now();
  std::set<fs::path> written_;
  int runs_ = 0;
};

TEST_F(CheckpointWatcherTest, ASaveIsComparedWithOneThatAppearedInTheSameScan) {
  for (const int shardsOfSecond : {2, 4}) {
    startAfresh();
    for (const auto& [step, shards] : {std::pair("10", 4), std::pair("20", shardsOfSecond)}) {
      const std::string folder = std::string("checkpoint-") + step;
      for (int rank = 0; rank < shards; ++rank) write(folder + "/rank_" + std::to_string(rank) + "_optim_states.pt");
      write(folder + "/trainer_state.json", "{}");
    }
    EXPECT_EQ(train(), shardsOfSecond == 4 ? "checkpoint-20@20" : "checkpoint-10@10");
  }
}

TEST_F(CheckpointWatcherTest, ASaveThatIsWrittenOverAfterEachStepIsWhole) {
  const std::string raw(100, 'x'), pickle = "\x80\x04 a dictionary u.";
  for (const auto& [bytes, last, offer] :
       {std::tuple(raw, raw, "ckpt.pt@3"), {raw, raw.substr(1), ""}, {pickle, "\x80\x04 less u.", "ckpt.pt@3"}}) {
    startAfresh();
    std::string offers;
    for (int epoch = 1; epoch <= 3; ++epoch) {
      const LastStep printed{now_ - 1s, epoch};
      write("ckpt.pt", epoch < 3 ? bytes : last);
      offers = scan(printed);
      offers += scan(printed);
    }
    EXPECT_EQ(offers, offer) << last;
  }
}

TEST_F(CheckpointWatcherTest, AWholeSaveThatReplacedTheOnlyOtherNeedsNoFurtherStep) {
  for (const auto& [bytes, offer] : {std::pair(zip(), "step-2.pt@2"), {zip().substr(0, 30), ""}}) {
    startAfresh();
    write("step-1.pt");
    ASSERT_EQ(train(), "step-1.pt@1");
    const LastStep lastStep{now_ - 2s, 2};
    write("step-2.pt", bytes);
    fs::remove(directory_ / "step-1.pt");
    EXPECT_EQ(scan(lastStep, Writer::Killed), offer);
  }
}

TEST_F(CheckpointWatcherTest, TheSaveWrittenLastWinsOverAHigherStep) {
  writeAll({{"epoch=1-step=900.ckpt", zip()}, {"epoch=2-step=10.ckpt", zip()}});
  EXPECT_EQ(train(), "epoch=2-step=10.ckpt@10");
}

TEST_F(CheckpointWatcherTest, AWatcherThatTakesOverKnowsWhichSavesAreThisAttempts) {
  write("step-999.pt");
  startAttempt();
  write("step-170.pt");
  watcher_.emplace(disk_, directory_.string(), checkpoints::Author{"job", attempts_}, /*takesOver=*/true);
  EXPECT_EQ(train(), "step-170.pt@170");
}

TEST_F(CheckpointWatcherTest, OffersAnAccelerateFolder) {
  writeAll({{"checkpoint-5/model.safetensors", safetensors()}, {"checkpoint-5/random_states_0.pkl", zip()}});
  EXPECT_EQ(train(10), "checkpoint-5@5");
}

TEST_F(CheckpointWatcherTest, ReadsTheStepFromTheName) {
  const std::map<std::string, int> steps = {{"ckpt_100.pth", 100},
                                            {"checkpoint_epoch_3.pth.tar", 3},
                                            {"model_000100.pt", 100},
                                            {"resnet50_epoch2_iter900.pt", 900},
                                            {"weights.02-0.35.keras", 2},
                                            {"epoch=2-step=300-v1.ckpt", 300},
                                            {"epoch=4-val_loss=0.25.ckpt", 4},
                                            {"42/step-7.pt", 7},
                                            {"run/lightning_logs/version_3/checkpoints/epoch=2-step=30.ckpt", 30},
                                            {"last.ckpt", 555},
                                            {"last-v1.ckpt", 555},
                                            {"checkpoint.pth", 555}};
  for (const auto& [name, step] : steps) {
    startAfresh();
    write(name);
    EXPECT_EQ(train(), name + "@" + std::to_string(step));
  }
}

TEST_F(CheckpointWatcherTest, IgnoresWhatIsNoCheckpoint) {
  for (const char* name :
       {"model.pt", "resnet50.pt", "best-100.pt", "step-1.pt.tmp", "step-1.partial.pt", ".step-1.pt",
        "optimizer-100.pt", "rng_state_0.pth", "step-1-rank1.pt", ".cache/step-1.pt", "tmp-checkpoint-5/step-1.pt",
        "5.orbax-checkpoint-tmp-1/step-1.pt", "checkpoint-5/training_args.bin", "pytorch_model-00001-of-00001.bin",
        "epoch_3/a.png", "a/b/c/d/e/f/g/h/i/step-1.pt"}) {
    startAfresh();
    write(name);
    EXPECT_EQ(train(10), "") << name;
  }
}

TEST_F(CheckpointWatcherTest, OffersALayoutOnlyOnceThisAttemptHasWrittenAllOfIt) {
  for (const Layout& layout : layouts()) {
    startAfresh();
    writeAll(layout.files);
    EXPECT_EQ(train(), layout.offer);
    startAttempt();
    watcher_->adopt(directory_ / layout.offer.substr(0, layout.offer.find('@')));
    EXPECT_EQ(train(), "");
    if (layout.files.size() > 1 && layout.files.back().first.starts_with("latest")) continue;
    for (const auto& [name, bytes] : layout.files) {
      EXPECT_EQ(train(), "") << name;
      write(name, bytes);
    }
    EXPECT_EQ(train(), layout.offer);
  }
}

TEST_F(CheckpointWatcherTest, ASaveCutOffAtAnyPointIsNeverOffered) {
  std::mt19937 random(4);
  const auto all = layouts();
  for (int round = 0; round < 400; ++round) {
    const Layout& layout = all[random() % all.size()];
    const std::size_t cutFile = random() % layout.files.size();
    const auto& [name, bytes] = layout.files[cutFile];
    // Once its writer has begun to name it as the latest, the save itself is whole.
    if (name.starts_with("latest")) continue;
    const std::size_t length = random() % bytes.size();
    SCOPED_TRACE(name + " cut at " + std::to_string(length));
    startAfresh();
    for (std::size_t i = 0; i < cutFile; ++i) {
      write(layout.files[i].first, layout.files[i].second);
      ASSERT_EQ(train(static_cast<int>(random() % 3)), "");
    }
    write(name, bytes.substr(0, length));
    ASSERT_EQ(train(static_cast<int>(random() % 12)), "");
    ASSERT_EQ(scan(LastStep{now_, 555}, Writer::Killed), "");
  }
}

TEST_F(CheckpointWatcherTest, ASaveThatCannotBeCheckedNeedsAStepAfterItOrAWriterThatFinished) {
  for (const auto& [writer, offer] : {std::pair(Writer::Finished, "step-100.pkl@100"), {Writer::Killed, ""}}) {
    startAfresh();
    const LastStep before{now_ - 1ms, 100};
    write("step-100.pkl", "some state");
    for (int i = 0; i < 20; ++i) EXPECT_EQ(scan(before), "");
    EXPECT_EQ(scan(before, writer), offer);
  }
}

TEST_F(CheckpointWatcherTest, AWriterThatEndsByItselfDoesNotVouchForAShortSave) {
  write("step-1.pkl", std::string(100, 'w'));
  ASSERT_EQ(train(10), "step-1.pkl@1");
  write("step-2.pkl", std::string(60, 'w'));
  EXPECT_EQ(scan(LastStep{now_ - 5s, 2}, Writer::Finished), "");
}

TEST_F(CheckpointWatcherTest, OffersTheSavesOfAScriptThatPrintsNoSteps) {
  const auto scanFor = [&](int seconds) {
    std::string offers;
    while (seconds-- > 0) offers += scan({});
    return offers;
  };
  write("step-1.pt");
  EXPECT_EQ(scanFor(4), "step-1.pt@1");
  write("model_2.ubj", "{" + std::string(70, 'w') + "}");
  watcher_->isBeingWritten = [] { return true; };
  EXPECT_EQ(scanFor(20), "");
  watcher_->isBeingWritten = [] { return false; };
  EXPECT_EQ(scanFor(10), "model_2.ubj@2");
}

TEST_F(CheckpointWatcherTest, FollowsAnUnfinishedSaveForAsLongAsItGrows) {
  for (const bool finishes : {true, false}) {
    startAfresh();
    write("ckpt.pt", zip().substr(0, 10));
    scan({});
    watcher_->followUnfinishedSave();
    for (std::size_t length = 11; length < 30; ++length) {
      write("ckpt.pt", zip().substr(0, length));
      scan({});
      ASSERT_TRUE(watcher_->timeForFollowedSave(now_, {}));
    }
    if (finishes) write("ckpt.pt");
    scan({});
    EXPECT_FALSE(watcher_->timeForFollowedSave(now_ + (finishes ? 0s : 3s), {}));
  }
}

TEST_F(CheckpointWatcherTest, WaitsForCompanions) {
  writeAll({{"model-1.pt", zip()}, {"optimizer-1.pt", "PK\3\4 and no more"}});
  EXPECT_EQ(train(), "");
  write("optimizer-1.pt");
  EXPECT_EQ(train(), "model-1.pt@1");
  write("model-2.pt");
  EXPECT_EQ(train(20), "");
  write("optimizer-2.pt");
  EXPECT_EQ(train(), "model-2.pt@2");
}

TEST_F(CheckpointWatcherTest, WaitsLongerForAFormatWithNoEnd) {
  write("checkpoint_3", "some msgpack");
  EXPECT_EQ(train(5), "");
  EXPECT_EQ(train(5), "checkpoint_3@3");
}

TEST_F(CheckpointWatcherTest, AnUnnumberedFileCountsEachTimeItIsWritten) {
  write("step-1.pt");
  EXPECT_EQ(train(), "step-1.pt@1");
  for (int i = 0; i < 2; ++i) {
    write("last.ckpt");
    EXPECT_EQ(train(), "last.ckpt@555");
  }
}

TEST_F(CheckpointWatcherTest, KeepsUpWithSavesThatAreGoneByTheNextScan) {
  for (int step = 1; step <= 4; ++step) {
    const std::string name = "step-" + std::to_string(step) + ".pt";
    fs::remove(directory_ / ("step-" + std::to_string(step - 1) + ".pt"));
    write(name);
    EXPECT_EQ(scan(LastStep{now_ - 1ms, step}), step == 1 ? "" : name + "@" + std::to_string(step));
  }
}

TEST_F(CheckpointWatcherTest, FindsSavesAmongManyOldOnesButNoneOfThem) {
  for (int step = 1; step <= 2100; ++step) write("step-" + std::to_string(step) + ".pt");
  startAttempt();
  fs::rename(directory_ / "step-9.pt", directory_ / "step-9000.pt");
  fs::permissions(directory_ / "step-2100.pt", fs::perms::owner_all);
  EXPECT_EQ(train(), "");
  write("step-555.pt");
  EXPECT_EQ(train(), "step-555.pt@555");
  write("ckpt-1.pt");
  EXPECT_EQ(train(), "ckpt-1.pt@1");
}

TEST_F(CheckpointWatcherTest, LeavesLinksAndFifosAlone) {
  write("step-1.pt");
  const fs::path outside = directory_;
  startAfresh();
  write("global_step3/mp_rank_00_model_states.pt");
  fs::create_directory_symlink(outside, directory_ / "run");
  fs::create_symlink(outside / "step-1.pt", directory_ / "step-1.pt");
  for (const char* name : {"step-2.pt", "latest"}) ASSERT_EQ(mkfifo((directory_ / name).c_str(), 0600), 0);
  EXPECT_EQ(train(10), "global_step3@3");
}

}  // namespace
}  // namespace trainingjob
