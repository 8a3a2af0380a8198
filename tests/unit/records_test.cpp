#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "api/checkpoint.h"
#include "supervisor/records/record_finder.h"

namespace trainingjob::records {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::Pair;

class Records : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "records-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
  }
  void TearDown() override { fs::remove_all(folder_); }

  void write(const std::string& name, std::string_view bytes, std::ios::openmode mode = std::ios::app) {
    fs::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary | mode) << bytes;
  }
  const ParsedProgress& read() {
    finder_.search(folder_);
    return finder_.catchUp();
  }
  // Written by TensorBoard's own writers.
  static std::string events(const std::string& name) {
    std::ifstream file(TEST_DATA "/events/" + name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  fs::path folder_;
  RecordFinder finder_{fs::file_time_type::clock::now() - 1min};
};

TEST_F(Records, ACsvLogIsFollowedRowByRowAndWhenItIsWrittenAnew) {
  const std::string name = "lightning_logs/version_0/metrics.csv";
  write(name, "epoch,step,train_loss\r\n0,49,0.5\r\n0,9");
  EXPECT_EQ(read().step, 49);
  write(name, "9,0.25\r\n");
  EXPECT_EQ(read().step, 99);
  write(name, "epoch,step,train_loss,val_acc\r\n0,49,0.5,\r\n0,99,0.25,\r\n0,99,,0.75\r\n", std::ios::trunc);
  EXPECT_THAT(read().metrics, ElementsAre(Pair("loss", 0.25), Pair("val_acc", 0.75)));
  EXPECT_EQ(read().steps, 2U);
}

TEST_F(Records, OtherTablesAndThoseOfEarlierAttemptsAreLeftAlone) {
  write("predictions.csv", "step,label\n900,1\n");
  write("old/metrics.csv", "step,loss\n900,1\n");
  fs::last_write_time(folder_ / "old/metrics.csv", fs::file_time_type::clock::now() - 1h);
  EXPECT_EQ(read().moves, 0U);
}

TEST_F(Records, ManyOtherTablesDoNotHideALogThatWentBackOnResuming) {
  for (int i = 0; i < 40; ++i) write(std::to_string(i) + ".csv", "a,b\n1,2\n");
  write("logs/train.csv", "step,loss\n800,2\n900,1\n510,3\n");
  EXPECT_EQ(read().step, 510);
}

TEST_F(Records, ARowMayEndInAnEmptyCell) {
  write("log.csv", "STEP,LOSS,VAL_LOSS\n7,0.5,\n");
  EXPECT_EQ(read().step, 7);
}

TEST_F(Records, ACellMayBeQuotedAndHoldCommasAndQuotes) {
  write("log.csv", "\"step\",\"note, free\",loss\n7,\"a, \"\"b\"\"\",0.5\n8,\"d,");
  EXPECT_EQ(std::pair(read().step, read().metrics.at("loss")), std::pair(Step(7), 0.5));
  write("log.csv", "e\",0.25\n");
  EXPECT_EQ(std::pair(read().step, read().metrics.at("loss")), std::pair(Step(8), 0.25));
}

TEST(RecordedProgress, AGaugeOfTheMachineIsNoMove) {
  RecordProgress records;
  output::Reading entry;
  entry.step = output::Count{1, 0};
  entry.metrics = {{"system/gpu_util", 0}};
  records.add(entry, /*ofValidation=*/false);
  const auto before = records.progress().moves;
  records.add(entry, /*ofValidation=*/false);
  EXPECT_EQ(records.progress().moves, before);
}

TEST_F(Records, AnEventFileReadsTheSameHoweverItGrows) {
  std::mt19937 random(13);
  for (const char* kind : {"plain", "tensors"}) {
    finder_ = RecordFinder(fs::file_time_type::clock::now() - 1min);
    fs::remove_all(folder_);
    const std::string bytes = events(kind);
    for (std::size_t done = 0, length = 0; done < bytes.size(); done += length) {
      write("runs/events.out.tfevents.1", std::string_view(bytes).substr(done, length = 1 + random() % 90));
      read();
    }
    EXPECT_EQ(read().step, 30) << kind;
    EXPECT_THAT(read().metrics, ElementsAre(Pair("Loss/test", 2), Pair("loss", 0.25), Pair("lr", 0.5))) << kind;
  }
}

TEST_F(Records, EachScalarOfAnEventKeepsItsLongName) {
  const auto field = [](char key, const std::string& bytes) {
    return std::string{key, static_cast<char>(bytes.size())} + bytes;
  };
  const auto one = [&](const std::string& tag) {
    return field('\x0a', field('\x0a', tag) + std::string("\x15\0\0\x80\x3f", 5));
  };
  const std::string event =
      "\x10\x07" + field('\x2a', one("reward/mean_of_the_batch") + one("reward/spread_of_the_batch"));
  write("events.out.tfevents.1",
        static_cast<char>(event.size()) + std::string(11, '\0') + event + std::string(4, '\0'));
  EXPECT_THAT(read().metrics, ElementsAre(Pair("reward/mean_of_the_batch", 1), Pair("reward/spread_of_the_batch", 1)));
}

TEST_F(Records, DamagedEventsDoNoHarm) {
  std::mt19937 random(13);
  for (int round = 0; round < 300; ++round) {
    std::string bytes = events(round % 2 == 0 ? "plain" : "tensors");
    for (int flips = 0; flips < 20; ++flips)
      bytes[random() % std::min<std::size_t>(bytes.size(), 600)] = static_cast<char>(random());
    finder_ = RecordFinder(fs::file_time_type::clock::now() - 1min);
    write("events.out.tfevents.1", bytes, std::ios::trunc);
    EXPECT_GE(read().step.value_or(0), 0);
  }
}

TEST(CombinedProgress, TheOutputLeadsUnlessTheRecordsHaveComeFurther) {
  const ParsedProgress recorded{.step = 99, .metrics = {{"loss", 2}, {"lr", 1}}};
  const ParsedProgress byBatch = combine({.step = 100, .totalSteps = 200, .metrics = {{"loss", 3}}}, recorded);
  EXPECT_EQ(std::tuple(byBatch.step, byBatch.totalSteps, byBatch.metrics.at("loss")), std::tuple(100, 200, 3));
  const ParsedProgress byEpoch = combine({.step = 2, .totalSteps = 500, .metrics = {{"loss", 3}}}, recorded);
  EXPECT_EQ(std::tuple(byEpoch.step, byEpoch.totalSteps, byEpoch.metrics.at("loss")), std::tuple(99, std::nullopt, 2));
}

}  // namespace
}  // namespace trainingjob::records
