#include "logs/kept_logs.h"

#include <gmock/gmock.h>

#include "api/exit_report.h"
#include "logs/line_collapser.h"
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

std::vector<std::string> keptIn(const TemporaryFolder& folder, const LogQuery& query) {
  std::vector<std::string> texts;
  readKeptLogs(folder.path, query, [&](const LogLine& line) {
    EXPECT_EQ(parseLine(formatLine(line)), line);
    texts.push_back(line.text);
  });
  return texts;
}

TEST(KeptLogs, AreFoundByJobReplicaAndAttemptAndTheOldestGo) {
  const TemporaryFolder folder;
  Time start;
  for (const char* uid : {"first-uid", "second-uid"}) {
    for (int attempt = 1; attempt <= 12; ++attempt) {
      for (const int index : {0, 1}) {
        const std::string text = uid + (" " + std::to_string(attempt)) + " " + std::to_string(index);
        ASSERT_TRUE(LogFile(folder.path, {uid, {Role::Worker, index}, attempt, start += 1s})
                        .append({{.text = ""}, {.text = text}}));
      }
    }
  }
  EXPECT_THAT(keptIn(folder, {.tail = 1}), ElementsAre("second-uid 12 0", "second-uid 12 1"));
  EXPECT_THAT(keptIn(folder, {"first-uid", Replica{Role::Worker, 1}, 5}), ElementsAre("", "first-uid 5 1"));
  EXPECT_THAT(keptIn(folder, {.jobUid = "first-uid", .attempt = 4}), ElementsAre());
}

TEST(KeptLogs, DropTheirStartAtTheirBoundAndSaySo) {
  const TemporaryFolder folder;
  const LogFile file(folder.path, {.jobUid = "u", .attempt = 1, .replicasInJob = 10'000});
  for (int number = 0; number < 1000; ++number) {
    file.append({{.text = std::to_string(number) + std::string(100, '.')}});
    if (number == 400) {
      EXPECT_EQ(keptIn(folder, {}).size(), 401);
    }
  }
  std::uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path / "chief-0")) bytes += entry.file_size();
  EXPECT_LE(bytes, 64 * 1024);
  const auto kept = keptIn(folder, {});
  EXPECT_THAT(kept.front(), testing::HasSubstr("earlier output was dropped"));
  EXPECT_EQ(std::stoi(kept.at(1)) + kept.size() - 1, 1000);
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
