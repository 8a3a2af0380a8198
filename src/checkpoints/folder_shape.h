#pragma once

#include "checkpoints/listing.h"
#include "checkpoints/names.h"
#include "checkpoints/save.h"

namespace trainingjob::checkpoints {

// What the names in one folder say. Pure.
struct FolderShape {
  struct Member {
    Save save;  // as it would be, if the folder is a save
    NameKind kind = NameKind::Plain;
  };

  FolderShape() = default;
  FolderShape(const std::string& path, const Listing& listing);

  std::vector<Save> fileSaves;
  std::vector<std::vector<Member>> folderSeries;  // each with the highest number first
  std::vector<std::string> strayFiles;            // paths that may hold state, and are no known kind of save

  bool holdsState = false;          // in a format that is made for models
  bool holdsOneSave = false;        // it has an unnumbered optimizer, or a commit marker
  bool namesASave = false;          // something in it is counted or declared
  bool holdsCountedSeries = false;  // of at least two
  bool holdsStepSeries = false;     // whose numbers cannot be ranks
  bool holdsRankSeries = false;     // whose numbers run up from zero, as those of ranks and layers do
};

}  // namespace trainingjob::checkpoints
