#include "supervisor/checkpoints/checkpoint_watcher.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>

namespace trainingjob {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<std::pair<std::string, std::string>>;

std::string littleEndian(std::uint64_t number, int length) {
  std::string bytes;
  for (int i = 0; i < length; ++i, number >>= 8) bytes += static_cast<char>(number & 0xff);
  return bytes;
}

std::string zip(const std::string& payload = std::string(40, 'w')) {
  const std::string body = "PK\3\4" + payload;
  return body + "PK\1\2PK\5\6" + littleEndian(0, 8) + littleEndian(4, 4) + littleEndian(body.size(), 4) +
         littleEndian(0, 2);
}

std::string safetensors() {
  const std::string header = R"({"a":{"data_offsets":[8,24]},"b":{"data_offsets":[0,8]}})";
  return littleEndian(header.size(), 8) + header + std::string(24, 'w');
}

std::string hdf5() {
  return "\x89HDF\r\n\x1a\n" + littleEndian(0, 5) + "\x08" + std::string(26, '\0') + littleEndian(96, 8) +
         std::string(48, 'w');
}

struct Layout {
  std::string offer;  // path@step
  Files files;        // in the order of writing
};

std::vector<Layout> layouts() {
  return {
      {"step-100.pt@100", {{"step-100.pt", zip(zip())}}},
      {"model_7.safetensors@7", {{"model_7.safetensors", safetensors()}}},
      {"cp-0003.weights.h5@3", {{"cp-0003.weights.h5", hdf5()}}},
      {"ckpt-4@4",
       {{"ckpt-4.data-00000-of-00002", "tensors"},
        {"ckpt-4.data-00001-of-00002", "tensors"},
        {"ckpt-4.index", "table\x57\xfb\x80\x8b\x24\x75\x47\xdb"}}},
      {"run1/checkpoint-20@20",
       {{"run1/checkpoint-20/model.safetensors", safetensors()},
        {"run1/checkpoint-20/optimizer.pt", zip()},
        {"run1/checkpoint-20/trainer_state.json", R"({"log": [{"a": "}]}\""}]})"}}},
      {"step_5@5", {{"step_5/__0_0.distcp", zip()}, {"step_5/__1_0.distcp", zip()}, {"step_5/.metadata", "pickle b."}}},
      {"30@30", {{"30/default/d/0a", "tensors"}, {"30/_CHECKPOINT_METADATA", R"({"commit_timestamp_nsecs": 17})"}}},
      {"global_step9@9", {{"global_step9/mp_rank_00_model_states.pt", zip()}, {"latest", "global_step9"}}},
      {"iter_0000008@8",
       {{"iter_0000008/mp_rank_00/model_optim_rng.pt", zip()}, {"latest_checkpointed_iteration.txt", "8"}}},
  };
}

Time wallClock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

// Unless a test sets `now_`, the file system's clock is decades ahead of ours.
class CheckpointWatcherTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "checkpoints-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    base_ = pattern;
    startAfresh();
  }
  void TearDown() override { fs::remove_all(base_); }

  void startAttempt() { watcher_.emplace(directory_.string()); }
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

  std::string scan(const std::optional<LastStep>& lastStep, bool ended = false) {
    const auto offer = watcher_->scan(now_, lastStep, ended);
    now_ += 1s;
    if (!offer) return "";
    return offer->path.substr(directory_.string().size() + 1) + "@" + std::to_string(offer->step.value_or(-1));
  }
  // All that is offered while steps go on.
  std::string train(int seconds = 4) {
    std::string offers;
    while (seconds-- > 0) offers += scan(LastStep{now_ - 1ms, 555});
    return offers;
  }

  fs::path base_, directory_;
  std::optional<CheckpointWatcher> watcher_;
  Time now_{1000s};
  fs::file_time_type lastWrite_ = fs::file_time_type::clock::now();
  std::set<fs::path> written_;
  int runs_ = 0;
};

TEST_F(CheckpointWatcherTest, AWholeSaveThatReplacedTheOnlyOtherNeedsNoFurtherStep) {
  for (const auto& [bytes, offer] : {std::pair(zip(), "step-2.pt@2"), {zip().substr(0, 30), ""}}) {
    startAfresh();
    write("step-1.pt");
    ASSERT_EQ(train(), "step-1.pt@1");
    const LastStep lastStep{now_ - 2s, 2};
    write("step-2.pt", bytes);
    fs::remove(directory_ / "step-1.pt");
    EXPECT_EQ(scan(lastStep, /*ended=*/true), offer);
  }
}

TEST_F(CheckpointWatcherTest, ALaterEpochWinsOverAHigherStep) {
  writeAll({{"epoch=2-step=10.ckpt", zip()}, {"epoch=1-step=900.ckpt", zip()}});
  EXPECT_EQ(train(), "epoch=2-step=10.ckpt@10");
}

TEST_F(CheckpointWatcherTest, AWatcherThatTakesOverKnowsWhichSavesAreThisAttempts) {
  write("step-999.pt");
  const SteadyTime createdAt = steadyNow();
  startAttempt();
  const auto record = std::make_unique<checkpoints::EarlierFiles::Record>();
  watcher_->earlierFiles().copyTo(*record);
  write("step-170.pt");
  watcher_.emplace(directory_.string(), checkpoints::EarlierFiles(*record), createdAt);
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
        "optimizer-100.pt", "rng_state_0.pth", "step-1-rank0.pt", "logs/step-1.pt", ".cache/step-1.pt",
        "tmp-checkpoint-5/step-1.pt", "5.orbax-checkpoint-tmp-1/step-1.pt", "checkpoint-5/pytorch_model.bin",
        "pytorch_model-00001-of-00001.bin", "epoch_3/a.png", "a/b/c/d/e/step-1.pt"}) {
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
    const std::size_t length = random() % bytes.size();
    SCOPED_TRACE(name + " cut at " + std::to_string(length));
    startAfresh();
    for (std::size_t i = 0; i < cutFile; ++i) {
      write(layout.files[i].first, layout.files[i].second);
      ASSERT_EQ(train(static_cast<int>(random() % 3)), "");
    }
    write(name, bytes.substr(0, length));
    ASSERT_EQ(train(static_cast<int>(random() % 12)), "");
    ASSERT_EQ(scan(LastStep{now_, 555}, true), "");
  }
}

TEST_F(CheckpointWatcherTest, WaitsForAStepAfterTheSave) {
  const LastStep before{now_ - 1ms, 100};
  write("step-100.pt");
  for (int i = 0; i < 20; ++i) EXPECT_EQ(scan(before), "");
  EXPECT_EQ(train(1), "step-100.pt@100");
}

TEST_F(CheckpointWatcherTest, WithoutStepsTheNextSaveVouchesForTheOneBefore) {
  write("step-1.pt");
  write("other-9.pt");
  for (int i = 0; i < 5; ++i) EXPECT_EQ(scan({}), "");
  write("step-2.pt", "PK");
  EXPECT_EQ(scan({}), "step-1.pt@1");
  EXPECT_EQ(scan({}, true), "");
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

TEST_F(CheckpointWatcherTest, AnUnnumberedFileCountsUntilThereIsANumberedOne) {
  for (int i = 0; i < 2; ++i) {
    write("last.ckpt");
    EXPECT_EQ(train(), "last.ckpt@555");
  }
  write("step-1.pt", "");
  write("last.ckpt");
  EXPECT_EQ(train(), "");
}

TEST_F(CheckpointWatcherTest, TheLastScanUsesChangeTimesOnlyFromAClockThatAgrees) {
  for (const auto& [skew, stepAfter, offer] : {std::tuple<Duration, Duration, std::string>{0h, 100ms, "step-1.pt@1"},
                                               {0h, -100ms, ""},
                                               {1h, 100ms, ""},
                                               {-1h, 100ms, ""}}) {
    startAfresh();
    now_ = wallClock() + skew;
    EXPECT_EQ(scan({}), "");
    const Time beforeWrite = wallClock();
    write("step-1.pt");
    const Time step = (stepAfter > 0s ? wallClock() : beforeWrite) + skew + stepAfter;
    now_ = wallClock() + skew + 500ms;
    EXPECT_EQ(scan(LastStep{step, 2}, true), offer) << skew.count() << " " << stepAfter.count();
  }
}

TEST_F(CheckpointWatcherTest, KeepsUpWithSavesThatAreGoneByTheNextScan) {
  for (int step = 1; step <= 4; ++step) {
    const std::string name = "step-" + std::to_string(step) + ".pt";
    fs::remove(directory_ / ("step-" + std::to_string(step - 1) + ".pt"));
    write(name);
    now_ = wallClock() + 200ms + step * 1ms;
    // Scans follow each other closely here, so only a step at the scan's end is surely after the save.
    EXPECT_EQ(scan(LastStep{now_ + 1s, step}), step == 1 ? "" : name + "@" + std::to_string(step));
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
  EXPECT_EQ(train(10), "");
}

}  // namespace
}  // namespace trainingjob
