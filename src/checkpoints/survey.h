#pragma once

#include "checkpoints/contents.h"
#include "checkpoints/journal.h"
#include "checkpoints/save_finder.h"

namespace trainingjob::checkpoints {

// A save, and its place among the others.
struct Surveyed {
  Save save;
  Origin origin;
  std::optional<Time> date;          // of its lead file
  std::optional<Contents> contents;  // once it has been listed
};

// Puts saves in order, the newest first: by the attempt that wrote them, and within one by their dates. The saves in
// `required` and the likeliest few of each series are always dated, and the rest only as far as a moment allows.
std::vector<Surveyed> surveySaves(Storage& storage, const std::string& directory, std::vector<Save> saves,
                                  const Journal& journal, const std::string& jobUid,
                                  const std::vector<std::string>& required);

inline std::string pathBelow(const std::string& directory, const Save& save) {
  return save.path.substr(std::min(directory.size() + 1, save.path.size()));
}

}  // namespace trainingjob::checkpoints
