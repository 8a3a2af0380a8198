#include "api/look.h"

#include <algorithm>

#include "api/status_fields.h"
#include "base/text.h"

namespace trainingjob {

template <>
struct codec::Fields<SeenSave> {
  static void list(auto& value, auto&& field) {
    field("path", value.path);
    field("step", value.step);
    field("onDisk", value.stamp);
    field("integrity", value.integrity);
    field("flaw", value.flaw);
    field("attempt", value.attempt);
    field("byProduct", value.isByProduct);
  }
};

template <>
struct codec::Fields<Look> {
  static void list(auto& value, auto&& field) {
    field("attempt", value.attempt);
    field("saves", value.saves);
    field("lastWrite", value.lastWrite);
    field("otherFile", value.otherFile);
    field("restored", value.restored);
    field("late", value.late);
    field("afterFence", value.afterFence);
    field("fenceError", value.fenceError);
  }
};

std::vector<std::string> SaveMemory::paths() const {
  std::vector<std::string> all;
  for (const auto* list : {&saves, &reported}) {
    for (const Checkpoint& known : *list) {
      if (std::ranges::find(all, known.path) == all.end()) all.push_back(known.path);
    }
  }
  return all;
}

Json lookToJson(const Look& look) { return codec::encode(look); }

std::optional<Look> lookFromJson(const Json& json) {
  constexpr std::size_t kMaxFlawBytes = 200;
  auto look = codec::tryDecode<Look>(json);
  if (!look || look->saves.size() > kMaxSavesInALook) return std::nullopt;
  std::erase_if(look->saves, [](const SeenSave& save) {
    return !isValidCheckpointPath(save.path) || save.step.value_or(0) < 0 || !save.stamp.isValid();
  });
  for (SeenSave& save : look->saves) {
    save.flaw = printable(save.flaw, kMaxFlawBytes);
    if (save.attempt < 0 || save.attempt > look->attempt) save.attempt = 0;
  }
  look->fenceError = printable(look->fenceError, kMaxFlawBytes);
  look->otherFile = printable(look->otherFile, kMaxCheckpointPathBytes);
  look->restored = printable(look->restored, kMaxCheckpointPathBytes + kMaxFlawBytes);
  if (look->lastWrite && !SaveStamp{*look->lastWrite}.isValid()) look->lastWrite.reset();
  return look;
}

bool isValidCheckpointPath(const std::string& path) {
  return !path.empty() && path == printable(path, kMaxCheckpointPathBytes);
}

}  // namespace trainingjob
