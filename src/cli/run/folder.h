#pragma once

#include <filesystem>
#include <map>

#include "bundle/bundle.h"

namespace trainingjob::cli {

// Where `run` puts the files that a job brings back. It is never shipped.
inline constexpr const char* kResultsFolder = "trainingjob-results";

// Patterns as in a .gitignore.
struct FolderOptions {
  std::vector<std::string> include;  // whatever would leave it out
  std::vector<std::string> exclude;
};

struct PackedFolder {
  std::string bytes;
  std::size_t files = 0;
  std::map<std::string, std::vector<std::string>> leftOut;  // by the reason
};

// Throws std::runtime_error when it is too large, naming what is largest, or when a file cannot be read.
PackedFolder packFolder(const std::filesystem::path& folder, const FolderOptions& options);

// For the user: what is shipped, and what is not.
std::string describe(const PackedFolder& folder);

}  // namespace trainingjob::cli
