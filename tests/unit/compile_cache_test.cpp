#include "supervisor/warm/compile_cache.h"

#include <gmock/gmock.h>

#include "supervisor/system.h"
#include "support/temporary_folder.h"

namespace trainingjob {
namespace {

struct CompileCaches : testing::Test {
  CompileCaches() {
    for (const char* name : {"/cache_me/ab/kernel.so", "/cache_me/locks/ab", "/cache_me/ab/x.lock", "/other"})
      disk.write(tmp + name, "code");
    cache("image").keep(disk, home, Time(), wallNow() + 1min);
    disk.remove(tmp);
    std::filesystem::create_directory(tmp);
  }

  CompileCache cache(const std::string& kind) const { return {tmp, "cache_", kind}; }
  std::vector<std::string> filesAfterFetch(const std::string& kind) {
    cache(kind).fetch(disk, home);
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(tmp)) {
      if (entry.is_regular_file()) names.push_back(entry.path().native().substr(tmp.size()));
    }
    return names;
  }

  TemporaryFolder folder;
  std::string tmp = folder.path / "tmp", home = folder.path / "job";
  checkpoints::Disk disk;
};

TEST_F(CompileCaches, ANewPodGetsItWithoutItsLocks) {
  EXPECT_THAT(filesAfterFetch("image"), testing::ElementsAre("/cache_me/ab/kernel.so"));
}

TEST_F(CompileCaches, AFolderThatAnImportHasMadeIsFilled) {
  std::filesystem::create_directories(tmp + "/cache_me/locks");
  EXPECT_THAT(filesAfterFetch("image"), testing::ElementsAre("/cache_me/ab/kernel.so"));
}

TEST_F(CompileCaches, ALaterAttemptCopiesItAgainOnlyIfItHasGrown) {
  const auto copy = [&] { return std::filesystem::directory_iterator(home + "/.trainingjob-caches")->path(); };
  const auto first = copy();
  filesAfterFetch("image");
  cache("image").keep(disk, home, Time(), wallNow() + 2min);
  EXPECT_EQ(copy(), first);
  disk.write(tmp + "/cache_me/cd/kernel.so", "more");
  cache("image").keep(disk, home, Time(), wallNow() + 2min);
  EXPECT_NE(copy(), first);
}

TEST_F(CompileCaches, AnotherImageOrDeviceGetsNothing) { EXPECT_THAT(filesAfterFetch("other"), testing::IsEmpty()); }

TEST_F(CompileCaches, ADamagedCopyIsThrownAway) {
  const std::filesystem::path copy = *std::filesystem::directory_iterator(home + "/.trainingjob-caches");
  std::string bytes = readSmallFile(copy);
  writeSmallFile(copy, bytes.replace(bytes.find("code"), 4, "evil"));
  EXPECT_THAT(filesAfterFetch("image"), testing::IsEmpty());
}

TEST_F(CompileCaches, OneThatIsBeingWrittenIsNotKept) {
  CompileCache::removeCopies(disk, home);
  disk.write(tmp + "/cache_me/half", "co");
  cache("image").keep(disk, home, Time(), wallNow());
  cache("image").keep(disk, home, /*podStartedAt=*/wallNow() + 1s, wallNow() + 1min);
  EXPECT_FALSE(disk.statusOf(home + "/.trainingjob-caches"));
}

TEST_F(CompileCaches, TheUsersOwnSettingWins) {
  EXPECT_EQ(CompileCache::usualOnes({{"HOME", "/root"}}, "image").size(), 4);
  EXPECT_TRUE(CompileCache::usualOnes({{"HOME", "/root"},
                                       {"TORCHINDUCTOR_CACHE_DIR", "/a"},
                                       {"TRITON_CACHE_DIR", "/b"},
                                       {"TORCH_EXTENSIONS_DIR", "/c"},
                                       {kJaxCacheVariable, "/d"}},
                                      "image")
                  .empty());
}

}  // namespace
}  // namespace trainingjob
