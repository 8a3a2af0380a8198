#pragma once

#include "checkpoints/save.h"
#include "checkpoints/storage.h"

namespace trainingjob::checkpoints {

// A script that reports its saves may call them anything. This adds the one at that path if it is there, and the
// later ones that are named like it, to the saves that were found by their names.
void addReportedSaves(Storage& storage, const std::string& directory, const std::string& path,
                      std::vector<Save>& saves);

}  // namespace trainingjob::checkpoints
