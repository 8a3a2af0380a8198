// Files of any size as one run of bytes, by which a supervisor hands a folder to the plugin.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/times.h"

namespace trainingjob::bundle {

struct StreamedFile {
  std::string name;  // relative, with no "." or ".." in it
  std::uint64_t size = 0;
  Time modified;
};

// Asks for pieces of each file until its size is reached, and drops what goes beyond. Throws std::runtime_error if a
// piece is empty.
void sendFiles(const std::vector<StreamedFile>& files,
               const std::function<std::string(std::size_t index, std::uint64_t offset)>& readPiece,
               const std::function<void(std::string_view)>& write);

struct Amount {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  bool operator==(const Amount&) const = default;
};

// Writes a stream's files into the folder, which is made with the first of them, and returns how much that was. `read`
// gives the next bytes, or none at the end. A file appears only once it is whole, and replaces what had its name. No
// link inside the folder is followed. Throws std::runtime_error, also for a stream that is cut short.
Amount receiveFiles(const std::function<std::string()>& read, const std::filesystem::path& folder,
                    const std::function<void(Amount arrived, Amount total)>& onProgress);

}  // namespace trainingjob::bundle
