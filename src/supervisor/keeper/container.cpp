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

// A privileged container sees the node's whole tree. Any other has its own cgroup mounted as the root.
std::string findMemoryCgroup() {
  const std::string v1 = "/sys/fs/cgroup/memory";
  const std::string v2 = "/sys/fs/cgroup";
  for (const std::string& folder : {v1 + ownCgroup("memory"), v1, v2 + ownCgroup(""), v2}) {
    if (access((folder + "/memory.stat").c_str(), R_OK) == 0) return folder;
  }
  return "";
}

std::string readMemoryFile(const std::string& name) {
  static const std::string folder = findMemoryCgroup();
  return readSmallFile(folder + "/" + name);
}

// Of the line that begins with that name, in a file such as memory.stat.
std::optional<std::int64_t> counterIn(std::string_view text, std::string_view name) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(name)) return parseNumber<std::int64_t>(split(trim(line.substr(name.size())), ' ').at(0));
  }
  return std::nullopt;
}

bool isShort(std::int64_t free, std::int64_t total) { return free < std::max(total / 4, std::int64_t{2} << 30); }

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
  return counterIn(readMemoryFile("memory.oom_control") + readMemoryFile("memory.events"), "oom_kill ").value_or(0);
}

bool memoryIsShort() {
  const std::string node = readSmallFile("/proc/meminfo");
  if (isShort(1024 * counterIn(node, "MemAvailable:").value_or(0), 1024 * counterIn(node, "MemTotal:").value_or(0)))
    return true;
  const std::string counters = readMemoryFile("memory.stat");
  auto limit = counterIn(counters, "hierarchical_memory_limit ");
  if (!limit) limit = parseNumber<std::int64_t>(trim(readMemoryFile("memory.max")));
  // The names with "total" are those of cgroup v1. The kernel can drop cached files, so they do not count.
  const std::int64_t used = counterIn(counters, "total_rss ").value_or(counterIn(counters, "anon ").value_or(0)) +
                            counterIn(counters, "total_shmem ").value_or(counterIn(counters, "shmem ").value_or(0));
  return limit && isShort(*limit - used, *limit);
}

bool clearSharedMemory() {
  struct stat status{};
  return stat("/dev/shm", &status) != 0 || emptyFolder("/dev/shm", status.st_dev);
}

}  // namespace trainingjob
