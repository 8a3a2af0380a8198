#pragma once

#include <map>
#include <string>
#include <vector>

#include "checkpoints/storage.h"

namespace trainingjob::checkpoints {

// A folder's entries, sorted by name.
struct Listing {
  std::vector<std::string> files;
  std::vector<std::string> folders;
  bool isComplete = true;

  bool operator==(const Listing&) const = default;
};

// Lists a folder. Where the storage does not say which entries are folders, one status serves all names of a shape,
// and none is needed for those that `earlier` has.
Listing listFolder(Storage& storage, const std::string& folder, const Listing& earlier = {});

// Returns the files at any depth of a folder, by their paths, but for the operator's own and those in `elsewhere`.
std::map<std::string, FileStatus> listFiles(Storage& storage, const std::string& folder,
                                            const std::vector<std::string>& elsewhere = {});

}  // namespace trainingjob::checkpoints
