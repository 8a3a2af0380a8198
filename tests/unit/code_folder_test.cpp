#include <gmock/gmock.h>

#include <random>

#include "access/child_process.h"
#include "access/connection.h"
#include "cli/run/folder.h"
#include "support/temporary_folder.h"

namespace trainingjob::cli {
namespace {

namespace fs = std::filesystem;
using bundle::Entry;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> shippedFrom(const fs::path& folder, const FolderOptions& options = {}) {
  std::vector<std::string> names;
  for (const Entry& entry : bundle::unpack(packFolder(folder, options).bytes)) {
    if (entry.kind != Entry::Kind::Folder) names.push_back(entry.path);
  }
  std::ranges::sort(names);
  return names;
}

std::string randomIgnoreFile(std::mt19937& random) {
  static const std::vector<std::string> pieces{"a", "b",     "ab",   "/",   "/",   "*", "**",
                                               "?", "[a-b]", "[!a]", ".py", "\\b", " ", "["};
  std::string text;
  for (auto lines = 1 + random() % 4; lines > 0; --lines) {
    if (random() % 4 == 0) text += '!';
    for (auto count = 1 + random() % 4; count > 0; --count) text += pieces[random() % pieces.size()];
    text += random() % 5 == 0 ? "\r\n" : "\n";
  }
  return text;
}

TEST(CodeFolder, NeverShipsTheResultsOfEarlierJobs) {
  const TemporaryFolder folder;
  for (const char* file : {"trainingjob-results/a/model.bin", "src/trainingjob-results"}) folder.write(file);
  EXPECT_THAT(shippedFrom(folder.path, {.include = {"*"}}), ElementsAre("src/trainingjob-results"));
}

TEST(CodeFolder, LeavesOutWhatGitDoes) {
  const TemporaryFolder folder;
  for (const char* file : {"a/a/a", "a/a/b.py", "a/b", "a/ab/a.py", "b", "ab/b/a", "ab/a", "a.py"}) folder.write(file);
  const TemporaryFolder repository;
  ASSERT_EQ(kube::ChildProcess({{"git", "init", "-q", "--bare", repository.path}}).wait(), 0);
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const std::string top = randomIgnoreFile(random), inner = randomIgnoreFile(random);
    folder.write(".gitignore", top);
    folder.write("a/.gitignore", inner);
    kube::ChildProcess git({{"git", "-C", folder.path, "--git-dir", repository.path, "--work-tree=.", "ls-files",
                             "--others", "--exclude-per-directory=.gitignore"}});
    std::vector<std::string> kept;
    while (const auto line = git.readLine()) kept.push_back(*line);
    if (kept.empty()) {
      EXPECT_THROW(packFolder(folder.path, {}), std::runtime_error);
      continue;
    }
    ASSERT_EQ(shippedFrom(folder.path), kept) << top << "and in a/:\n" << inner;
  }
}

TEST(CodeFolder, AsksGitInARepository) {
  const TemporaryFolder folder;
  const auto git = [&](const char* below, std::vector<std::string> words) {
    words.insert(words.begin(), {"git", "-C", folder.path / below});
    ASSERT_EQ(kube::ChildProcess({words}).wait(), 0);
  };
  for (const char* file : {"x/a.log", "x/data/d", "x/data/tracked", "x/mine", "x/token", "x/train.py", "x/new/é b.log",
                           "x/inner/a.log", "x/inner/b.tmp", "x/ignored/train.py"})
    folder.write(file);
  folder.write(".gitignore", "\xef\xbb\xbf*.log\n/x/data\nignored/");
  folder.write("x/inner/.gitignore", "*.tmp");
  folder.write("global", "token");
  for (const char* top : {".", "x/inner"}) git(top, {"init", "-q"});
  folder.write(".git/info/exclude", "mine");
  git(".", {"config", "core.excludesFile", folder.path / "global"});
  git(".", {"add", "-f", "x/data/tracked"});
  EXPECT_THAT(shippedFrom(folder.path / "x"),
              ElementsAre("data/tracked", "inner/.gitignore", "inner/a.log", "train.py"));
  EXPECT_THAT([&] { packFolder(folder.path / "x/ignored", {}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("--include")));
  EXPECT_THAT(shippedFrom(folder.path / "x/ignored", {.include = {"*"}}), ElementsAre("train.py"));
}

TEST(CodeFolder, LeavesOutSecretsUnlessAskedAndSaysSo) {
  const TemporaryFolder folder;
  const std::string header =
      "-----BEGIN RSA PRIVATE"
      " KEY-----";
  ASSERT_EQ(kube::ChildProcess({{"git", "init", "-q", folder.path}}).wait(), 0);
  for (const char* file : {".env", "conf/.env.prod", ".env.example", "venv/pyvenv.cfg", "data/big", "data/small"})
    folder.write(file);
  folder.write(".gitignore", "data/");
  folder.write("conf/deploy", header + "\n" + std::string(64, 'A'));
  folder.write("cloud.json", R"({"private_key": ")" + header + "\\n" + std::string(64, 'A'));
  folder.write("kubeconfig", "client-key-data: " + std::string(64, 'L'));
  folder.write("prod.env");
  folder.write("scan.py", "HEADER = '" + header + "'\n");
  fs::create_symlink("/etc/passwd", folder.path / "out");
  EXPECT_THAT(shippedFrom(folder.path), ElementsAre(".env.example", ".gitignore", "scan.py"));
  const std::string said = describe(packFolder(folder.path, {}));
  for (const char* line :
       {"as secret: .env conf/.env.prod prod.env\n", "private key: cloud.json conf/deploy kubeconfig\n",
        "by .gitignore: data/\n", "folder: out\n"})
    EXPECT_THAT(said, HasSubstr(line));
  EXPECT_THAT(shippedFrom(folder.path, {.include = {".env", "./conf/deploy", "data/small"}, .exclude = {".*"}}),
              ElementsAre(".env", "conf/deploy", "data/small", "scan.py"));
  EXPECT_THAT(shippedFrom(folder.path, {.include = {"conf"}, .exclude = {".*"}}), ElementsAre("scan.py"));
  EXPECT_THROW(packFolder(folder.path, {.include = {"small"}}), std::runtime_error);
}

TEST(CodeFolder, ComesOutAsItWentInAndPacksTheSameWhateverTheTimes) {
  const TemporaryFolder folder, copy;
  folder.write("bin/go", std::string("\0\xff\n", 3));
  folder.write("empty", "");
  fs::permissions(folder.path / "bin/go", fs::perms::owner_all);
  fs::create_directories(folder.path / "out/logs");
  fs::create_symlink(folder.path / "bin/go", folder.path / "out/go");
  fs::create_symlink(".", folder.path / "self");
  const std::string packed = packFolder(folder.path, {}).bytes;
  bundle::writeOut(bundle::unpack(packed), copy.path);
  bundle::writeOut(bundle::unpack(packed), copy.path);
  EXPECT_EQ(fs::read_symlink(copy.path / "out/go"), "../bin/go");
  EXPECT_EQ(fs::status(copy.path / "bin/go").permissions(), fs::perms::all);
  EXPECT_EQ(packFolder(copy.path, {}).bytes, packed);
}

TEST(CodeFolder, NamesTheLargestFilesOfOneThatIsTooLarge) {
  const TemporaryFolder folder;
  std::mt19937 random(1);
  std::string noise(9 << 20, '\0');
  std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
  folder.write("weights/model.pt", noise);
  const auto pack = [&] { packFolder(folder.path, {}); };
  EXPECT_THAT(pack, ThrowsMessage<std::runtime_error>(
                        HasSubstr("past 8.0 MiB. Its largest files are\n     9.0 MiB  weights/model.pt")));
  folder.write("data.bin");
  fs::resize_file(folder.path / "data.bin", std::uintmax_t{10} << 30);
  EXPECT_THAT(pack, ThrowsMessage<std::runtime_error>(HasSubstr("10.0 GiB  data.bin")));
}

TEST(Bundle, RefusesEveryWayOutOfItsFolder) {
  using enum Entry::Kind;
  const std::vector<std::vector<Entry>> ways{{{"../x"}},
                                             {{"/x"}},
                                             {{""}},
                                             {{".", Link, "x"}},
                                             {{"..", Folder}},
                                             {{"a", Folder}, {"a/../../x"}},
                                             {{std::string("..\0x", 4)}},
                                             {{"l", Link, "/etc"}},
                                             {{"l", Link, ".."}},
                                             {{"l", Link, "."}, {"m", Link, "l/.."}},
                                             {{"l", Link, "."}, {"l/m", Link, ".."}},
                                             {{"l", Link, "."}, {"l/x"}},
                                             {{"a", Folder}, {"a", Link, "."}, {"a/m", Link, ".."}}};
  for (const auto& entries : ways)
    EXPECT_THROW(bundle::unpack(*bundle::pack(entries)), std::runtime_error) << entries.back().path;
  const std::string whole = *bundle::pack({{"a", File, "text"}});
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(bundle::unpack(whole.substr(0, size)), std::runtime_error);
}

}  // namespace
}  // namespace trainingjob::cli
