#pragma once

#include "api/job.h"

namespace trainingjob::cli {

// Where a save lies in the job's folder, from a leading slash on. Throws std::runtime_error if no other job can read
// it there.
std::string placeInFolderOf(const Job& old, const std::string& save);

}  // namespace trainingjob::cli
