#include "bundle/file_stream.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <random>

#include "access/connection.h"
#include "support/temporary_folder.h"

namespace trainingjob::bundle {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Contents = std::map<std::string, std::string>;  // by name
constexpr Time kSentDate{1'700'000'000'250ms};

std::string streamOf(const Contents& contents) {
  std::vector<StreamedFile> files;
  for (const auto& [name, content] : contents) files.push_back({name, content.size(), kSentDate});
  std::string stream;
  sendFiles(
      files, [&](std::size_t index, std::uint64_t offset) { return contents.at(files[index].name).substr(offset, 7); },
      [&](std::string_view bytes) { stream += bytes; });
  return stream;
}

Amount receiveInto(const fs::path& folder, const std::string& stream, std::size_t blockSize = 5) {
  std::size_t offset = 0;
  const auto read = [&] {
    return stream.substr(std::min(std::exchange(offset, offset + blockSize), stream.size()), blockSize);
  };
  return receiveFiles(read, folder, [](Amount arrived, Amount total) { EXPECT_LE(arrived.bytes, total.bytes); });
}

// Links are not followed.
Contents filesUnder(const fs::path& folder) {
  Contents contents;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (fs::is_regular_file(entry.symlink_status()))
      contents[entry.path().lexically_relative(folder)] = kube::readFile(entry.path());
  }
  return contents;
}

const Contents kSentFiles{{"a/b/model.bin", std::string("12\n\0end\n", 8) + std::string(40, 'x')},
                          {"empty", ""},
                          {"odd \n name", "1"},
                          {std::string(255, 'n'), "long"}};

TEST(FileStream, CarriesFilesAndTheirDatesInBlocksOfAnySize) {
  for (const std::size_t blockSize : {1, 3, 4096}) {
    const TemporaryFolder folder;
    folder.write("new/empty", "what was there");
    EXPECT_EQ(receiveInto(folder.path / "new", streamOf(kSentFiles), blockSize), (Amount{4, 53}));
    EXPECT_EQ(filesUnder(folder.path / "new"), kSentFiles);
    struct stat status{};
    ASSERT_EQ(stat((folder.path / "new/a/b/model.bin").c_str(), &status), 0);
    EXPECT_EQ(status.st_mtime, 1'700'000'000);
  }
}

TEST(FileStream, SendsAFileAtTheSizeThatItAnnounced) {
  std::string stream;
  const auto send = [&](const std::string& piece) {
    sendFiles(
        {{"f", 3}}, [&](std::size_t, std::uint64_t) { return piece; },
        [&](std::string_view bytes) { stream += bytes; });
  };
  send("grown");
  const TemporaryFolder folder;
  receiveInto(folder.path, stream);
  EXPECT_EQ(filesUnder(folder.path), (Contents{{"f", "gro"}}));
  EXPECT_THROW(send(""), std::runtime_error);
}

TEST(FileStream, ACutAnywhereIsAnErrorAndLeavesOnlyWholeFiles) {
  const std::string stream = streamOf(kSentFiles);
  for (std::size_t size = 0; size < stream.size(); ++size) {
    const TemporaryFolder folder;
    EXPECT_THAT([&] { receiveInto(folder.path, stream.substr(0, size)); },
                ThrowsMessage<std::runtime_error>(HasSubstr("cut short")));
    EXPECT_THAT(filesUnder(folder.path), testing::IsSubsetOf(kSentFiles)) << size;
  }
}

// A folder with links that lead to the one beside it.
class LinkedFolder : public testing::Test {
 protected:
  LinkedFolder() {
    top_.write("outside/file", "mine");
    fs::create_directories(inside_ / "a");
    fs::create_symlink("../outside", inside_ / "out");
    fs::create_symlink(top_.path / "outside", inside_ / "a/out");
    fs::create_symlink("../outside/file", inside_ / "soft");
    fs::create_symlink("../outside/absent", inside_ / "broken");
    fs::create_hard_link(top_.path / "outside/file", inside_ / "hard");
  }

  void expectNothingElseChanged() const {
    EXPECT_EQ(filesUnder(top_.path / "outside"), (Contents{{"file", "mine"}}));
    EXPECT_EQ(std::distance(fs::directory_iterator(top_.path / "outside"), {}), 1);
    EXPECT_EQ(std::distance(fs::directory_iterator(top_.path), {}), 2);
  }

  TemporaryFolder top_;
  fs::path inside_ = top_.path / "inside";
};

TEST_F(LinkedFolder, NoNameLeadsOut) {
  const std::vector<std::string> names{"",
                                       ".",
                                       "..",
                                       "../x",
                                       "a/../../x",
                                       "a/",
                                       "a//b",
                                       "./x",
                                       top_.path / "x",
                                       std::string("..\0/x", 5),
                                       "out/file",
                                       "a/out/new/x",
                                       "broken/x",
                                       "a",
                                       std::string(5000, 'x')};
  for (const std::string& name : names) {
    EXPECT_THROW(receiveInto(inside_, streamOf({{name, "theirs"}})), std::runtime_error) << name;
    expectNothingElseChanged();
  }
}

TEST_F(LinkedFolder, AFileReplacesALinkAndDoesNotWriteThroughIt) {
  const Contents files{{"soft", "1"}, {"hard", "2"}, {"broken", "3"}, {"out", "4"}};
  receiveInto(inside_, streamOf(files));
  EXPECT_EQ(filesUnder(inside_), files);
  expectNothingElseChanged();
}

TEST_F(LinkedFolder, NoRandomStreamLeadsOut) {
  const std::vector<std::string> steps{"..", ".", "a", "out", "outside", "file", "new", std::string("..\0", 3)};
  std::mt19937 random(1);
  int taken = 0;
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    // Too short to climb out of the temporary folder, should the receiver be at fault.
    std::string name = steps[random() % steps.size()];
    for (auto more = random() % 3; more > 0; --more) name += "/" + steps[1 + random() % (steps.size() - 1)];
    std::string stream = streamOf({{name + "/f", "theirs"}, {"z", "z"}});
    for (auto damage = random() % 3; damage > 0; --damage) stream[random() % stream.size()] = "09-\nx"[random() % 5];
    try {
      receiveInto(inside_, stream, 1 + random() % 64);
      ++taken;
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): most are refused
    }
    expectNothingElseChanged();
  }
  EXPECT_GT(taken, 100);
}

TEST(FileStream, RefusesFiguresThatDoNotAddUp) {
  for (const char* rest : {"1\n1\n2\n0\n1\nfxxend\n", "1\n5\n1\n0\n1\nfxend\n", "-1\n0\nend\n", "0\n0\nmore",
                           "1\n0\n0\n0\n99999999999\nf", "999999999999999999999999999"}) {
    const TemporaryFolder folder;
    EXPECT_THAT([&] { receiveInto(folder.path, std::string("trainingjob files 1\n") + rest); },
                ThrowsMessage<std::runtime_error>(HasSubstr("damaged")))
        << rest;
  }
}

}  // namespace
}  // namespace trainingjob::bundle
