#include "supervisor/keeper/container.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

// `controllers` is "memory" in cgroup v1, and empty in v2.
std::string ownCgroup(std::string_view controllers) {
  const std::string memberships = readSmallFile("/proc/self/cgroup");
  for (const std::string_view line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() >= 3 && fields[1] == controllers) return std::string(line.substr(line.find(":/") + 1));
  }
  return "";
}

bool emptyFolder(const std::filesystem::path& folder, dev_t device) {
  bool emptied = true;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const char* path = entry->path().c_str();
    struct stat status{};
    if (lstat(path, &status) != 0 || status.st_dev != device) continue;
    if (S_ISDIR(status.st_mode)) {
      chmod(path, status.st_mode | S_IRWXU);
      emptied &= emptyFolder(entry->path(), device);
      // This fails, rightly, for a folder on the way to a mounted volume.
      rmdir(path);
    } else {
      emptied &= unlink(path) == 0;
    }
  }
  return emptied && !error;
}

}  // namespace

std::int64_t countOomKills() {
  constexpr std::string_view kCounter = "oom_kill ";
  const std::string v1 = "/sys/fs/cgroup/memory";
  const std::string v2 = "/sys/fs/cgroup";
  // A privileged container sees the node's whole tree. Any other has its own cgroup mounted as the root.
  for (const std::string& file : {v1 + ownCgroup("memory") + "/memory.oom_control", v1 + "/memory.oom_control",
                                  v2 + ownCgroup("") + "/memory.events", v2 + "/memory.events"}) {
    const std::string counters = readSmallFile(file);
    for (const std::string_view line : split(counters, '\n')) {
      if (line.starts_with(kCounter)) return parseNumber<std::int64_t>(line.substr(kCounter.size())).value_or(0);
    }
  }
  return 0;
}

bool clearSharedMemory() {
  struct stat status{};
  return stat("/dev/shm", &status) != 0 || emptyFolder("/dev/shm", status.st_dev);
}

}  // namespace trainingjob
