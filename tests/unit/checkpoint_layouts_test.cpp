#include <gmock/gmock.h>

#include <fstream>

#include "base/json.h"
#include "base/text.h"
#include "checkpoints/choice.h"
#include "checkpoints/scan.h"
#include "support/memory_storage.h"
#include "support/save_files.h"

namespace trainingjob {
namespace {

std::string bytesOfKind(const std::string& path, const std::string& kind) {
  if (kind.starts_with("text:")) return kind.substr(5);
  if (kind == "pickle") return "\x80\x04 an object b.";
  const bool isTorn = kind.starts_with("torn-");
  const bool isTiny = std::ranges::any_of(std::array{"rng", "random", "scheduler", "training_args", "dataloader"},
                                          [&](const char* word) { return contains(path, word); });
  const std::size_t size = isTiny ? 100 : kind == "small-zip" ? 30'000 : 90'000;
  const std::string bytes = kind.ends_with("zip") ? zip(std::string(size, 'w')) : safetensors(size);
  return isTorn ? bytes.substr(0, bytes.size() / 2) : bytes;
}

// Each line of the file is a folder that a real trainer leaves, in good health or killed in mid-save. A model wrote
// them after the trainers' source, and labelled them. Each file is [path, kind, age in seconds].
TEST(CheckpointLayouts, TheSavesOfOtherTrainersAreUnderstood) {
  std::ifstream lines(TEST_DATA "/layouts.jsonl");
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    const Json layout = Json::parse(line);
    for (const bool listsTypes : {true, false}) {
      MemoryStorage storage;
      storage.listsTypes = listsTypes;
      const Time now = storage.now;
      for (const Json& file : layout.at("files")) {
        storage.now = now - Seconds(file[2].get<int>());
        storage.put("/c/" + asText(file[0]), bytesOfKind(file[0], file[1]));
      }
      const CheckpointSpec spec{.dir = "/c", .existing = ExistingSaves::Resume};
      const Status status{.records = {.saves = {.unused = true}}};
      const ScanResult scanResult = checkpoints::scanSaves(storage, {"/c", "job", memoryOf(spec, status)}).result;
      const SaveChoice choice = chooseSave(scanResult, spec, status, now);
      const std::string chosen = choice.newest ? choice.newest->path.substr(3) : "";
      EXPECT_THAT(layout.at("right").get<std::vector<std::string>>(), testing::Contains(chosen)) << layout.at("id");
    }
  }
  EXPECT_GT(count, 50);
}

}  // namespace
}  // namespace trainingjob
