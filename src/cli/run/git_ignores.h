#pragma once

#include <filesystem>
#include <set>

namespace trainingjob::cli {

// The top of the repository that the folder is in, or an empty path.
std::filesystem::path repositoryOf(const std::filesystem::path& folder);

// Asks git for the files and folders that it ignores in that folder of a repository, or that hold the folder. Those of
// a submodule are not among them. Throws std::runtime_error.
std::set<std::filesystem::path> ignoredByGit(const std::filesystem::path& folder);

}  // namespace trainingjob::cli
