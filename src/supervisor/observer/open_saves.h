#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace trainingjob {

// The files of saves that the command's processes have open for writing.
struct OpenSaves {
  std::set<std::string> paths;
  std::int64_t positions = 0;     // added up
  std::int64_t bytesWritten = 0;  // by those processes, to any file
};

// For the observer. It reads only /proc.
OpenSaves findOpenSaves(const std::string& directory);

}  // namespace trainingjob
