#include "logs/kept_logs.h"

#include <gmock/gmock.h>

#include "api/exit_report.h"
#include "checkpoints/disk.h"
#include "logs/line_collapser.h"
#include "support/memory_storage.h"
#include "support/temporary_folder.h"

namespace trainingjob::logs {
namespace {

using testing::ElementsAre;

TEST(LineCollapser, KeepsTheLastDrawingWhereverTheStreamIsCut) {
  const std::string stream =
      "a\r\n\n\r 1%\r50%\r\x1b[1m100%\x1b[0m\n\rinner 1\x1b[A\n\rinner 2\x1b[A\router\n1/2\b\b\b2/2\n";
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    LineCollapser collapser;
    std::vector<std::string> lines = collapser.feed(stream.substr(0, cut));
    std::ranges::move(collapser.feed(stream.substr(cut)), std::back_inserter(lines));
    EXPECT_THAT(lines, ElementsAre("a", "", "100%", "outer", "2/2"));
  }
}

TEST(LineCollapser, GivesAnOpenLineOnceAndALongOneInPieces) {
  LineCollapser collapser;
  collapser.feed("\r50%");
  EXPECT_EQ(collapser.takeOpenLine(), "50%");
  EXPECT_EQ(collapser.takeOpenLine(), "");
  EXPECT_THAT(collapser.feed("\nnext\n"), ElementsAre("next"));
  const std::string piece(LineCollapser::kLongestLine, 'x');
  EXPECT_THAT(collapser.feed(piece + "y\n"), ElementsAre(piece, "y"));
}

const std::string kLogFolder = "s3://bucket/.trainingjob-logs/job";
const LogFile::Identity kSmallLog{.jobUid = "u", .attempt = 1, .replicasInJob = 10'000};

// Passes calls on to memory. It can be down, and can let a writer in between a reader's calls.
class FickleStorage final : public checkpoints::Storage {
 public:
  std::optional<std::vector<checkpoints::Entry>> list(const std::string& folder) override {
    return isDown ? std::nullopt : memory.list(folder);
  }
  std::optional<checkpoints::FileStatus> status(const std::string& path, Links links) override {
    return memory.status(path, links);
  }
  std::unique_ptr<checkpoints::InputFile> open(const std::string& path) override {
    if (beforeNextOpen) std::exchange(beforeNextOpen, nullptr)();
    return memory.open(path);
  }
  std::optional<std::uint64_t> freeBytes(const std::string& folder) override { return memory.freeBytes(folder); }
  bool write(const std::string& path, std::string_view bytes) override {
    EXPECT_TRUE(names.insert(path).second) << path << " is written twice";
    return memory.write(path, bytes.substr(0, bytes.size() - (isDown ? 1 : 0))) && !isDown;
  }
  bool link(const std::string& /*from*/, const std::string& /*to*/) override { return false; }
  bool copy(const std::string& /*from*/, const std::string& /*to*/, const std::function<bool()>& /*goesOn*/) override {
    return false;
  }
  bool move(const std::string& /*from*/, const std::string& /*to*/) override { return false; }
  void remove(const std::string& path) override {
    if (!isDown) memory.remove(path);
  }
  void forEach(std::size_t count, const std::function<void(std::size_t)>& task) override {
    memory.forEach(count, task);
  }
  Duration uptime() const override { return {}; }

  MemoryStorage memory;
  std::set<std::string> names;
  bool isDown = false;
  std::function<void()> beforeNextOpen;
};

std::vector<std::string> keptIn(checkpoints::Storage& storage, const LogQuery& query = {},
                                const std::string& folder = kLogFolder) {
  std::vector<std::string> texts;
  readKeptLogs(storage, folder, query, [&](const LogLine& line) {
    EXPECT_EQ(parseLine(formatLine(line)), line);
    texts.push_back(line.text);
  });
  return texts;
}

bool keepLine(LogFile& file, const std::string& text, const Bookmark& bookmark = {}) {
  file.add({{.text = text}});
  return file.write(bookmark);
}

TEST(KeptLogs, AreFoundByJobReplicaAndAttemptAndTheOldestGo) {
  FickleStorage storage;
  Time start;
  for (const char* uid : {"first-uid", "second-uid"}) {
    for (int attempt = 1; attempt <= 12; ++attempt) {
      for (const int index : {0, 1}) {
        LogFile file(storage, kLogFolder, {uid, {Role::Worker, index}, attempt, start += 1s});
        ASSERT_TRUE(keepLine(file, ""));
        ASSERT_TRUE(keepLine(file, uid + (" " + std::to_string(attempt)) + " " + std::to_string(index)));
      }
    }
  }
  EXPECT_THAT(keptIn(storage, {.tail = 1}), ElementsAre("second-uid 12 0", "second-uid 12 1"));
  EXPECT_THAT(keptIn(storage, {"first-uid", Replica{Role::Worker, 1}, 5}), ElementsAre("", "first-uid 5 1"));
  EXPECT_THAT(keptIn(storage, {.jobUid = "first-uid", .attempt = 4}), ElementsAre());
  EXPECT_EQ(storage.memory.files.size(), 2 * kMaxLogsOfAReplica);
}

TEST(KeptLogs, DropTheirStartAtTheirBoundAndSaySo) {
  FickleStorage storage;
  std::optional<LogFile> file;
  for (int number = 0; number < 1000; ++number) {
    if (number % 300 == 0) file.emplace(storage, kLogFolder, kSmallLog);
    keepLine(*file, std::to_string(number) + std::string(100, '.'));
    std::size_t bytes = 0;
    for (const auto& [path, inode] : storage.memory.files) bytes += inode->bytes.size();
    ASSERT_LE(bytes, 64 * 1024);
    if (number == 400) {
      EXPECT_EQ(keptIn(storage).size(), 401);
    }
  }
  const auto kept = keptIn(storage);
  EXPECT_GT(kept.size(), 400);
  EXPECT_THAT(kept.front(), testing::HasSubstr("earlier output was dropped"));
  EXPECT_EQ(std::stoi(kept.at(1)) + kept.size() - 1, 1000);
}

TEST(KeptLogs, LoseNothingInAnOutage) {
  FickleStorage storage;
  storage.isDown = true;
  LogFile file(storage, kLogFolder, kSmallLog);
  EXPECT_THROW(keptIn(storage), std::runtime_error);
  for (const char* text : {"a", "b", "c"}) {
    EXPECT_EQ(keepLine(file, text), !storage.isDown);
    storage.isDown = !storage.isDown;
  }
  EXPECT_THAT(keptIn(storage), ElementsAre("a", "b"));
  EXPECT_TRUE(file.write({}));
  EXPECT_THAT(keptIn(storage), ElementsAre("a", "b", "c"));
}

TEST(KeptLogs, ShowTheGapThatALongOutageLeaves) {
  FickleStorage storage;
  storage.memory.capacity = std::uint64_t{2} << 30;
  LogFile file(storage, kLogFolder, kSmallLog);
  keepLine(file, "before");
  storage.memory.capacity = 0;
  for (int number = 0; number < 1000; ++number)
    ASSERT_FALSE(keepLine(file, std::to_string(number) + std::string(100, '.')));
  storage.memory.capacity.reset();
  ASSERT_TRUE(file.write({}));
  const auto kept = keptIn(storage);
  EXPECT_EQ(kept.at(0), "before");
  EXPECT_THAT(kept.at(1), testing::HasSubstr("earlier output was dropped"));
  EXPECT_EQ(std::stoi(kept.at(2)) + kept.size() - 2, 1000);
}

TEST(KeptLogs, AreTakenOverFromTheLastWholeVersion) {
  FickleStorage storage;
  LogFile first(storage, kLogFolder, kSmallLog);
  keepLine(first, "a\xff", {3, 7});
  storage.isDown = true;
  keepLine(first, "b", {5, 7});
  storage.isDown = false;
  LogFile second(storage, kLogFolder, kSmallLog);
  EXPECT_THAT(second.bookmark(), ElementsAre(3, 7));
  keepLine(second, "b", {5, 7});
  EXPECT_THAT(keptIn(storage), ElementsAre("a\xff", "b"));
}

TEST(KeptLogs, AreReadWhileTheyAreWrittenAndSayWhatIsMissing) {
  FickleStorage storage;
  LogFile file(storage, kLogFolder, kSmallLog);
  keepLine(file, "a");
  storage.beforeNextOpen = [&] { keepLine(file, "b"); };
  EXPECT_THAT(keptIn(storage), ElementsAre("a", "b"));
  storage.memory.files.begin()->second->bytes.pop_back();
  EXPECT_THAT(keptIn(storage), ElementsAre(testing::HasSubstr("cannot be read")));
}

TEST(KeptLogs, OfTheReleaseBeforeAreReadWhole) {
  const std::string notice = "trainingjob-supervisor: earlier output was dropped, to bound the log's size";
  const TemporaryFolder folder;
  folder.write("worker-0/1000-some-uid-1.log", "1001 one\n1002 half a li");
  folder.write("worker-0/2000-some-uid-2.log.older", "2001 a\n2002 b\n");
  folder.write("worker-0/2000-some-uid-2.log", "2003 " + notice + "\n2003 c\n");
  folder.write("worker-0/3000-some-uid-3.log.older", "3001 " + notice + "\n3001 x\n");
  folder.write("worker-0/3000-some-uid-3.log", "3002 " + notice + "\n3002 y\n");
  checkpoints::Disk disk;
  EXPECT_THAT(keptIn(disk, {.attempt = 1}, folder.path), ElementsAre("one", "half a li"));
  EXPECT_THAT(keptIn(disk, {.attempt = 2}, folder.path), ElementsAre("a", "b", "c"));
  EXPECT_THAT(keptIn(disk, {}, folder.path), ElementsAre(notice, "x", "y"));
}

TEST(LastLines, TakeOnlyTheRoomThatIsLeftInATerminationMessage) {
  std::string output;
  for (int number = 0; number < 500; ++number) output += "\rbar\r\x1b[31m\"line\" } " + std::to_string(number) + "\n";
  const ExitReport words{.diagnosis = Diagnosis{Cause::Permanent, "the error"}, .lastLines = lastLinesOf(output)};
  EXPECT_LE(words.lastLines.size(), kMaxMessageBytes);
  for (const std::size_t room : {200, 300, 4096}) {
    std::string message = formatTerminationMessage("", words, room);
    EXPECT_LE(message.size(), room);
    const ExitReport read = *takeExitReport(message);
    EXPECT_EQ(read.diagnosis->message, "the error");
    EXPECT_THAT(read.lastLines, testing::EndsWith("\n\"line\" } 499\n"));
    EXPECT_EQ(read.lastLines == words.lastLines, room == 4096);
  }
}

}  // namespace
}  // namespace trainingjob::logs
