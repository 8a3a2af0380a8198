#include "supervisor/observer/open_saves.h"

#include <fcntl.h>
#include <re2/re2.h>

#include "base/paths.h"
#include "checkpoints/names.h"
#include "supervisor/process_tree.h"
#include "supervisor/system.h"

namespace trainingjob {

OpenSaves findOpenSaves(const std::string& directory) {
  static const RE2 kDescriptor(R"(pos:\s*(\d+)\s+flags:\s*(\d+))");
  static const RE2 kWritten(R"(wchar: (\d+))");
  const std::string prefix = plainPath(directory) + "/";
  OpenSaves open;
  for (const ProcessInfo& process : supervisedProcesses()) {
    const std::string folder = "/proc/" + std::to_string(process.pid);
    const std::string descriptors = folder + "/fdinfo/";
    bool writes = false;
    for (const auto& [descriptor, path] : openFilesOf(process.pid)) {
      if (!path.starts_with(prefix) || !checkpoints::mayHoldState(path.substr(prefix.size()))) continue;
      std::int64_t position = 0;
      unsigned flags = 0;
      RE2::PartialMatch(readSmallFile(descriptors + descriptor), kDescriptor, &position, RE2::Octal(&flags));
      if ((flags & O_ACCMODE) == O_RDONLY || (flags & O_APPEND) != 0) continue;
      writes = true;
      open.paths.insert(path);
      open.positions += position;
    }
    std::int64_t written = 0;
    if (writes) RE2::PartialMatch(readSmallFile(folder + "/io"), kWritten, &written);
    open.bytesWritten += written;
  }
  return open;
}

}  // namespace trainingjob
