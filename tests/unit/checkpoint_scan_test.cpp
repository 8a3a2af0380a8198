#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "base/json.h"
#include "checkpoints/choice.h"
#include "checkpoints/disk.h"
#include "checkpoints/scan.h"
#include "cli/checkpoints.h"
#include "support/save_files.h"

namespace trainingjob {
namespace {

namespace fs = std::filesystem;

// Real files, and the choice that the controller would make from a scan at them.
class CheckpointScan : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "look-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    spec_.dir = pattern;
  }
  void TearDown() override { fs::remove_all(spec_.dir); }

  void write(const Files& files, Duration apart = 1min) {
    for (const auto& [name, bytes] : files) {
      const fs::path path = spec_.dir + "/" + name;
      fs::create_directories(path.parent_path());
      std::ofstream(path, std::ios::binary) << bytes;
      fs::last_write_time(path, clock_ += apart);
      fs::last_write_time(path.parent_path(), clock_);
    }
  }
  void startWith(const Files& files, Duration apart = 1min) {
    fs::remove_all(spec_.dir);
    write(files, apart);
  }
  void report(const std::string& name, int step) {
    status_.records.saves.reported.push_back({spec_.dir + "/" + name, step, 1});
    if (!status_.checkpoint || step > status_.checkpoint->step)
      status_.checkpoint = status_.records.saves.reported.back();
  }

  ScanResult scan() {
    checkpoints::Disk disk;
    return checkpoints::scanSaves(disk, {spec_.dir, "job", memoryOf(spec_, status_)}).result;
  }

  // The save's name, and then the reason of each warning.
  std::string chosen() {
    ScanResult scanResult = scan();
    scanResult.attempt = 2;
    choice_ = chooseSave(scanResultFromJson(scanResultToJson(scanResult)).value(), spec_, status_, Time::max());
    std::string text = choice_.newest ? choice_.newest->path.substr(spec_.dir.size() + 1) : "nothing";
    for (const SaveWarning& warning : choice_.warnings) text += " " + warning.reason;
    return text;
  }

  CheckpointSpec spec_;
  Status status_;
  SaveChoice choice_;
  fs::file_time_type clock_ = fs::file_time_type::clock::now() - std::chrono::years(1);
};

Files distributed(const std::string& folder) {
  return {{folder + "/__0_0.distcp", "tensors"}, {folder + "/.metadata", "pickle b."}};
}

Files withSideFiles(const std::string& folder) {
  return {{folder + "/model.safetensors", safetensors()},
          {folder + "/docs.index", "IxF2"},
          {folder + "/empty.json", ""},
          {folder + "/codes.bin", std::string(9, '\0')},
          {folder + "/trainer_state.json", "{}"}};
}

Files stages(const std::string& folder) {
  return {{folder + "/shard-00001-model-00001-of-00002.safetensors", safetensors()},
          {folder + "/shard-00002-model-00002-of-00002.safetensors", safetensors()}};
}

Files zeroShards(const std::string& folder, int ranks) {
  Files files;
  for (int rank = 0; rank < ranks; ++rank)
    files.emplace_back(folder + "/zero/rank_" + std::to_string(rank) + "_optim_states.pt", zip());
  files.emplace_back(folder + "/trainer_state.json", "{}");
  return files;
}

Files operator+(Files first, const Files& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TEST_F(CheckpointScan, ChoosesTheNewestWholeSaveOfEachLayout) {
  const std::string torn = zip().substr(0, 30), pickle = "\x80\x04 a dictionary u.";
  const std::string nemo = "gpt--val_loss=1.25-epoch=", megatron = "latest_checkpointed_iteration.txt";
  const std::vector<std::pair<Files, std::string>> cases{
      {{{"step-30.pt", zip()}, {"step-10.pt", zip()}}, "step-10.pt"},
      {{{"step-1.pt", zip()}, {"step-2.pt", torn}}, "step-1.pt SavePassedOver"},
      {{{"ckpt.pt", torn}}, "nothing SavePassedOver"},
      {{{"ckpt.pt", zip()}, {"ckpt.pt.tmp", torn}}, "ckpt.pt"},
      {{{"checkpoint-2/model.pt", zip()}, {"checkpoint-4/model.pt", zip()}}, "checkpoint-4"},
      {{{"step-10.pkl", pickle}, {"step-20.pkl", pickle.substr(0, 9)}}, "step-10.pkl SavePassedOver"},
      {{{"model_20.ubj", "{tree}"}, {"model_40.ubj", "{tree, tree"}}, "model_20.ubj SavePassedOver"},
      {{{"epoch=3-step=40.ckpt", zip()}, {"last.ckpt", zip()}}, "last.ckpt"},
      {{{"recovery-0-900.pth.tar", zip()}, {"checkpoint-0.pth.tar", zip()}, {"recovery-1-50.pth.tar", zip()}},
       "recovery-1-50.pth.tar"},
      {{{"recovery-0-900.pth.tar", zip()}, {"last.pth.tar", zip()}, {"model_best.pth.tar", zip()}}, "last.pth.tar"},
      {{{"model-1.pt", zip()}, {"optimizer-1.pt", zip()}, {"model-2.pt", zip()}}, "model-1.pt SavePassedOver"},
      {distributed(nemo + "1-last/weights") + distributed(nemo + "2-last/weights"), nemo + "2-last"},
      {distributed(nemo + "1-last/weights") + distributed(nemo + "2-last/weights") +
           Files{{nemo + "2-last-unfinished", ""}},
       nemo + "1-last SavePassedOver"},
      {{{nemo + "1-last.ckpt", zip()}, {nemo + "2-last.ckpt", zip()}, {nemo + "2-last-unfinished", ""}},
       nemo + "1-last.ckpt SavePassedOver"},
      {distributed("iter_0000100") + Files{{megatron, "100"}} + distributed("iter_0000200"),
       "iter_0000100 SavePassedOver"},
      {distributed("iter_0000100") + Files{{"iter_0000100/common.pt", zip()}}, "iter_0000100 DoubtfulSave"},
      {distributed("step_1") + distributed("step_2") + Files{{"step_1/results.json", "{}"}}, "step_2"},
      {distributed("step_1") + distributed("step_2") + Files{{"step_2/__0_0.distcp", "tens"}}, "step_1 SavePassedOver"},
      {distributed("latest"), "latest"},
      {{{"ckpt.pt", zip()}, {"eval/step_200/predictions.pkl", pickle}, {"metrics_epoch_2.pt", zip()}}, "ckpt.pt"},
      {{{"net_200.pt", zip(std::string(9000, 'w'))}, {"val_200.pt", zip()}}, "net_200.pt"},
      {{{"step_1/model.pt", zip()},
        {"step_1/optimizer.pt", zip()},
        {"step_2/model.pt", zip()},
        {"step_3/model.pt", zip()}},
       "step_1 SavePassedOver"},
      {{{"checkpoint-10/model.pt", zip()}, {"checkpoint-10/eval.json", "{}"}, {"checkpoint-20/model.pt", zip()}},
       "checkpoint-20"},
      {{{"gpt--step=9-consumed_samples=80.0-last.ckpt", zip()}}, "gpt--step=9-consumed_samples=80.0-last.ckpt"},
      {{{"sample-mnist-epoch=02.ckpt", zip()}}, "sample-mnist-epoch=02.ckpt"},
      {{{"step=30.ckpt", zip()}, {"on_exception.ckpt", zip()}}, "on_exception.ckpt"},
      {{{"step-30.pt", zip()}, {"goodbye.pt", zip()}}, "step-30.pt NoSaveRecognized"},
      {{{"logs/lightning_logs/version_0/checkpoints/step=9.ckpt", zip()}},
       "logs/lightning_logs/version_0/checkpoints/step=9.ckpt"},
      {{{"ema.pt", torn}, {"notes.txt", "text"}, {"ckpt.pt", zip()}}, "ckpt.pt"},
      {{{"global_step3/mp_rank_00.pt", zip()},
        {"latest", "global_step3"},
        {"global_step2/mp_rank_00.pt", zip()},
        {"global_step2/mp_rank_01.pt", "unchecked"}},
       "global_step3 SavePassedOver"},
      {{{"step-1.pt", zip()}, {"epoch_3/sample.png", "image"}}, "step-1.pt"},
      {withSideFiles("checkpoint-1") + withSideFiles("checkpoint-2"), "checkpoint-2"},
      {withSideFiles("checkpoint-1"), "checkpoint-1"},
      {stages("step_1") + stages("step_2"), "step_2"},
      {stages("step_1") + Files{stages("step_2").front()}, "step_1 SavePassedOver"},
      {distributed("llama_v3-50steps") + distributed("llama_v3-100steps"), "llama_v3-100steps"},
      {Files{{"iter_2/__0_0.distcp", std::string(9000, 'w')},
             {"iter_2/.metadata", "b."},
             {"latest_train_state.pt", zip()}},
       "iter_2"},
      {zeroShards("checkpoint-1", 4) + zeroShards("checkpoint-2", 2), "checkpoint-1 SavePassedOver"},
      {zeroShards("global_step2", 2) + Files{{"global_step2_hf/model.safetensors", safetensors(400)}}, "global_step2"},
      {{{"step_1/model.pt", zip()}, {"step_1/meta.json", "{}"}, {"step_2/model.pt", zip()}}, "step_2"},
      {{{"lr3e-4_1000steps/ckpt.pt", zip()}}, "lr3e-4_1000steps/ckpt.pt"},
      {{{"epoch_1/step_10.pt", zip()}, {"epoch_1/step_20.pt", zip()}}, "epoch_1/step_20.pt"},
      {{{"42/model_50.pt", zip()}, {"42/model_100.pt", zip()}}, "42/model_100.pt"},
      {{{"step-1-rank0.pt", zip()}, {"step-1-rank1.pt", zip()}, {"step-2-rank0.pt", zip()}},
       "step-1-rank0.pt SavePassedOver"},
      {{{"step-1.pt", zip()}, {"step-2.pt", zip()}, {"ema-2.pt", zip()}, {"step-3.pt", zip()}}, "step-3.pt"},
      {{{"clip_temp0.07/step-1.pt", zip()}}, "clip_temp0.07/step-1.pt"},
      {{{"tmp_trainer/checkpoint-1/model.pt", zip()}, {"tmp_trainer/checkpoint-1/DONE", ""}},
       "tmp_trainer/checkpoint-1"},
      {{{"model.pt", zip()}}, "model.pt DoubtfulSave"},
      {{{"step-1.pt", zip()}, {"model.pt", zip()}, {"best.pt", zip()}}, "step-1.pt"},
      {{{"best.pt", zip()}}, "nothing NoSaveRecognized"},
      {{{"weights.dat", "state"}}, "nothing NoSaveRecognized"},
      {{{"logs/events.out.tfevents.1", "events"}}, "nothing"}};
  for (const auto& [files, expected] : cases) {
    startWith(files);
    EXPECT_EQ(chosen(), expected) << files.back().first;
  }
}

TEST_F(CheckpointScan, SavesThatWereWrittenInOneGoAreOrderedByTheirNumbers) {
  startWith({{"step-100.pt", zip()}, {"step-1000.pt", zip()}, {"step-900.pt", zip()}}, 4ms);
  EXPECT_EQ(chosen(), "step-1000.pt");
  startWith({{"recovery-1-50.pth.tar", zip()}, {"recovery-0-900.pth.tar", zip()}}, 0ms);
  EXPECT_EQ(chosen(), "recovery-1-50.pth.tar");
}

TEST_F(CheckpointScan, ASaveCutOffAtAnyPointIsNeverCalledWhole) {
  std::mt19937 random(12);
  const auto all = layouts();
  for (int round = 0; round < 400; ++round) {
    const Layout& layout = all[random() % all.size()];
    startWith(layout.files);
    ASSERT_EQ(chosen(), layout.offer.substr(0, layout.offer.find('@')));
    Files files(layout.files.begin(), layout.files.begin() + static_cast<int>(1 + random() % layout.files.size()));
    files.back().second.resize(random() % files.back().second.size());
    startWith(files);
    ASSERT_THAT(chosen(), testing::AnyOf(testing::StartsWith("nothing"), testing::HasSubstr("DoubtfulSave")))
        << files.back().first << " " << files.back().second.size();
  }
}

TEST_F(CheckpointScan, AReportedSaveCountsUnderAnyNameIfItIsThere) {
  write({{"state10", "0123456789"}, {"state20", "0123456789"}, {"weights-99.pt", zip()}});
  report("state10", 10);
  report("state999", 999);
  report("state20", 20);
  EXPECT_EQ(chosen(), "state20 SavePassedOver SaveMissing");
  EXPECT_EQ(choice_.previous->step, 10);
  // Nobody reported these two, but the second shows that training went on after the first.
  write({{"state30", "0123456789"}, {"state40", "0123"}});
  EXPECT_EQ(chosen(), "state30 SavePassedOver SaveMissing");
}

TEST_F(CheckpointScan, AReportedPrefixOrParentFolderIsOfferedAsItWasReported) {
  write({{"net-7.weights", "state"}});
  report("net-7", 7);
  EXPECT_EQ(chosen(), "net-7");
  write({{"run/global_step8/mp_rank_00_model_states.pt", zip()}, {"run/latest", "global_step8"}});
  report("run/", 8);
  EXPECT_EQ(chosen(), "run/");
}

TEST_F(CheckpointScan, AFileThatIsReportedInEachFolderIsFoundInTheNextOneToo) {
  write({{"checkpoint-40/model.pt", zip()}, {"checkpoint-50/model.pt", zip()}});
  report("checkpoint-40/model.pt", 40);
  EXPECT_EQ(chosen(), "checkpoint-50/model.pt");
}

TEST_F(CheckpointScan, ARememberedSaveIsOfferedUnseenOnlyIfThereIsNoneAtAll) {
  status_.checkpoint = {spec_.dir + "/step-20.pt", 20, 1, Time(), SaveStamp{Time(Seconds(4'000'000'000))}};
  EXPECT_EQ(chosen(), "step-20.pt SavesNotFound");
  write({{"step-10.pt", zip()}});
  EXPECT_EQ(chosen(), "step-10.pt SaveMissing");
}

TEST_F(CheckpointScan, ADoubtfulSaveIsTriedOnlyIfNoneIsWhole) {
  write({{"step-10.pkl", std::string(100, 'w')}});
  EXPECT_EQ(chosen(), "step-10.pkl DoubtfulSave");
  EXPECT_TRUE(choice_.isDoubtful);
  status_.checkpoint = choice_.newest;
  EXPECT_EQ(chosen(), "step-10.pkl");
  write({{"step-20.pkl", std::string(100, 'w')}});
  EXPECT_EQ(chosen(), "step-10.pkl SavePassedOver");
  startWith({{"step-10.pkl", std::string(50, 'w')}});
  EXPECT_EQ(chosen(), "step-10.pkl DoubtfulSave");
  EXPECT_FALSE(choice_.isDoubtful);
}

TEST_F(CheckpointScan, TornSavesAreALossOnlyToAJobThatHasHadAWholeOne) {
  write({{"ckpt.pt", zip().substr(0, 30)}});
  chosen();
  EXPECT_EQ(choice_.loss, "");
  status_.checkpoint = {spec_.dir + "/ckpt.pt", 20, 1};
  chosen();
  EXPECT_EQ(choice_.loss, spec_.dir + "/ckpt.pt: ckpt.pt is cut short");
}

TEST_F(CheckpointScan, AnotherJobsWorkIsFoundButNotWhatAJobMayStartFrom) {
  status_.records.saves.unused = true;
  for (const char* name : {"step-1.pt", "model.safetensors", "final/model.safetensors", "best.pt"}) {
    startWith({{name, zip()}});
    EXPECT_THAT(refusalOfExistingSaves(scan()), testing::HasSubstr("was there before this job")) << name;
  }
  for (const char* name : {"train.log", "data/train.bin", "pretrained/model.pt", ".cache/step-1.pt", "epoch_1/a.png"}) {
    startWith({{name, zip()}});
    EXPECT_EQ(refusalOfExistingSaves(scan()), "") << name;
  }
}

TEST_F(CheckpointScan, SavesFromBeforeTheJobCountOnlyUnderResume) {
  write({{"step-5000.pt", zip()}, {"step-900.pt", zip()}});
  status_.records.saves.existingUntil = scan().lastWrite;
  EXPECT_EQ(chosen(), "nothing ExistingSaves");
  spec_.existing = ExistingSaves::Resume;
  EXPECT_EQ(chosen(), "step-900.pt SavePassedOver");
  spec_.existing = ExistingSaves::Ignore;
  write({{"step-10.pt", zip()}});
  EXPECT_EQ(chosen(), "step-10.pt");
  EXPECT_FALSE(choice_.previous);
}

TEST_F(CheckpointScan, TheSaveThatTheJobWentBackFromIsPassedOverUntilItIsWrittenAgain) {
  write({{"step-10.pt", zip()}, {"step-20.pt", zip()}});
  chosen();
  status_.records.recovery.rejectedCheckpoint = choice_.newest;
  status_.checkpoint = choice_.previous;
  EXPECT_EQ(chosen(), "step-10.pt");
  write({{"step-20.pt", zip()}});
  EXPECT_EQ(chosen(), "step-20.pt");
}

TEST_F(CheckpointScan, ThePluginShowsEachSaveAndTheChoice) {
  write({{"step-1.pt", zip()}, {"step-2.pt", "PK\3\4 and no more"}, {"step-3\x1b[2J.pt", zip()}});
  std::ostringstream out;
  cli::showCheckpoints(spec_.dir + "/./", /*asJson=*/false, out);
  EXPECT_THAT(out.str(), testing::ContainsRegex("step-2.pt +2 .* torn: step-2.pt is cut short\nstep-1.pt +1 .* whole"));
  EXPECT_THAT(out.str(), testing::EndsWith("A job would resume from " + spec_.dir + "/step-1.pt\n"));
  EXPECT_THAT(out.str(), testing::Not(testing::HasSubstr("\x1b")));
}

}  // namespace
}  // namespace trainingjob
