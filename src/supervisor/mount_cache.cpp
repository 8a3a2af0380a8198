#include "supervisor/mount_cache.h"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "api/timing.h"
#include "supervisor/system.h"

namespace trainingjob {

bool mayBeHiddenByCache(const std::string& save) {
  constexpr int kFuse = 0x65735546;
  // TensorFlow's is the prefix of its index.
  if (!save.starts_with('/') || access(save.c_str(), F_OK) == 0 || access((save + ".index").c_str(), F_OK) == 0)
    return false;
  struct statfs mount{};
  std::filesystem::path folder = save;
  while (folder != "/" && statfs(folder.c_str(), &mount) != 0) folder = folder.parent_path();
  return mount.f_type == kFuse;
}

void awaitSaveInSight(const std::string& save) {
  // NFS remembers that a name was missing, until its folder is opened.
  for (std::filesystem::path folder; const auto& name : std::filesystem::path(save))
    const Descriptor opened(open((folder /= name).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!mayBeHiddenByCache(save)) return;
  writeAll(STDERR_FILENO, "trainingjob-supervisor: waiting for " + save + " to show on this node's mount\n");
  for (const SteadyTime start = steadyNow(); since(start) < kLongestCachedListing && mayBeHiddenByCache(save);)
    std::this_thread::sleep_for(kCheckInterval / 2);
}

}  // namespace trainingjob
