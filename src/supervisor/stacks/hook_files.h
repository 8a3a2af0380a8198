#pragma once

#include <array>
#include <string>

#include "base/descriptor.h"
#include "base/times.h"

namespace trainingjob {

// The files in memory that the Python hook of every process of one attempt writes to.
enum class HookFile {
  Starts,  // saves.py
  Notes,   // notes.py
  Steps,   // torch_hooks.py
};

// Where they are. Any process of the container can open them by these paths.
struct HookPaths {
  pid_t owner = 0;
  std::array<int, 3> descriptors{};

  std::string of(HookFile file) const;
  std::string read(HookFile file) const;
};

class HookFiles {
 public:
  HookFiles();
  HookPaths paths() const;

 private:
  std::array<Descriptor, 3> files_;
};

// Returns how many steps an optimizer took after that time, by the content of HookFile::Steps. Empty if none was
// counted, or more than the file holds.
std::optional<std::int64_t> stepsAfter(Time time, std::string_view stepTimes);

}  // namespace trainingjob
