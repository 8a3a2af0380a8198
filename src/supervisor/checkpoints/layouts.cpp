#include "supervisor/checkpoints/layouts.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "supervisor/checkpoints/names.h"

namespace trainingjob::checkpoints {
namespace {

bool has(const Contents& contents, std::string_view name) {
  return std::ranges::any_of(contents.files, [&](const SavedFile& file) { return file.name == name; });
}

bool hasPart(const Contents& contents, std::string_view part) {
  return std::ranges::any_of(contents.files, [&](const SavedFile& file) { return contains(file.name, part); });
}

bool hasAllShards(const Contents& contents) {
  static const RE2 kShard(R"((.*)-\d{5}-of-(\d{5})(?:\.\w+)?)");
  std::map<std::pair<std::string, int>, int> found;
  for (const SavedFile& file : contents.files) {
    std::pair<std::string, int> set;
    if (RE2::FullMatch(file.name, kShard, &set.first, &set.second)) ++found[set];
  }
  return std::ranges::all_of(found, [](const auto& entry) { return entry.second == entry.first.second; });
}

// Some files say nothing without another: TensorFlow's index, and the shards of torch.distributed.checkpoint.
bool hasCounterpart(const Contents& contents, const std::string& name) {
  if (name.ends_with(".index")) return hasPart(contents, std::string(loadablePath(name)) + ".data-");
  if (name.ends_with(".distcp")) return has(contents, name.substr(0, name.rfind('/') + 1) + ".metadata");
  return true;
}

// DeepSpeed and Megatron name a save in a file beside it, once every rank has written its part.
bool isNamedAsLatest(const Save& save, const Contents& contents) {
  const std::string parent = save.path.substr(0, save.path.rfind('/') + 1);
  for (const std::string& path :
       {parent + "latest", parent + "latest_checkpointed_iteration.txt", contents.folder + "latest"}) {
    const std::string text = InputFile(path).read(0, 256);
    const std::string_view tag = trim(text);
    const auto step = readFolderName(tag).step;
    if (!tag.empty() && (path.starts_with(contents.folder) || (step && step == save.step))) return true;
  }
  return false;
}

bool isCommittedByOrbax(const Contents& contents) {
  static const RE2 kCommitted(R"("commit_timestamp_nsecs":\s*\d)");
  return has(contents, "commit_success.txt") ||
         RE2::PartialMatch(InputFile(contents.folder + "_CHECKPOINT_METADATA").read(0, 65'536), kCommitted);
}

Integrity checkMarkers(const Save& save, const Contents& contents) {
  const auto wholeIf = [](bool condition) { return condition ? Integrity::Whole : Integrity::Torn; };
  if (has(contents, "_CHECKPOINT_METADATA") || has(contents, "commit_success.txt")) {
    return wholeIf(isCommittedByOrbax(contents));
  }
  if (has(contents, ".metadata")) return wholeIf(hasPart(contents, ".distcp"));
  // The Trainer writes its state last.
  if (has(contents, "trainer_state.json")) {
    return wholeIf(std::ranges::any_of(
        contents.files, [](const auto& file) { return contains(file.name, "model") && hasStateExtension(file.name); }));
  }
  // Early Orbax left no mark of its commit but the folder's rename.
  if (hasPart(contents, "_METADATA")) return Integrity::Unknown;
  // Accelerate writes each rank's random state last, and no other marker.
  if (hasPart(contents, "random_states_")) return Integrity::Unknown;
  if (seriesOf(save.path).ends_with("/checkpoint-")) return Integrity::Torn;
  if (hasPart(contents, "mp_rank_")) return wholeIf(isNamedAsLatest(save, contents));
  const bool holdsState =
      std::ranges::any_of(contents.files, [](const SavedFile& file) { return hasStateExtension(file.name); });
  return holdsState ? Integrity::Unknown : Integrity::Torn;
}

}  // namespace

Integrity checkSave(const Save& save, const Contents& contents) {
  if (!contents.allListed || contents.files.empty() || !hasAllShards(contents)) return Integrity::Torn;
  if (!save.isFolder && contents.files.front().status.size == 0) return Integrity::Torn;
  const Integrity integrity = save.isFolder ? checkMarkers(save, contents) : checkFile(save.path);
  if (integrity == Integrity::Torn) return integrity;
  Integrity weakest = integrity;
  for (const SavedFile& file : contents.files) {
    if (isTemporary(file.name) || !hasCounterpart(contents, file.name)) return Integrity::Torn;
    const Integrity ofFile = checkFile(contents.folder + file.name);
    if (ofFile == Integrity::Torn) return ofFile;
    // A marker or an index is written last, so it vouches for files that cannot be checked.
    if (!save.isFolder && !save.path.ends_with(".index")) weakest = std::min(weakest, ofFile);
  }
  return weakest;
}

bool hasSaveMarker(const std::string& folder) {
  return std::ranges::any_of(
      std::array{"/_CHECKPOINT_METADATA", "/commit_success.txt", "/_METADATA", "/default/_METADATA", "/.metadata"},
      [&](const char* marker) { return statusOf(folder + marker).has_value(); });
}

}  // namespace trainingjob::checkpoints
