#include "supervisor/mirroring/own_disk.h"

#include <filesystem>

#include "api/quantity.h"
#include "base/paths.h"

namespace trainingjob {

mirror::Layout layoutOf(const SupervisorOptions& options) {
  if (!options.settings) return {};
  const PodSettings& pod = *options.settings;
  mirror::Layout layout{.home = plainPath(pod.ownDisk.mirrorTo)};
  if (isInBucket(layout.home)) layout.directory = plainPath(pod.checkpointDir);
  const std::string folder = plainPath(pod.ownDisk.workingFolder);
  layout.elsewhere = pod.ownDisk.otherVolumes;
  if (pod.checkpointDir.starts_with('/')) layout.elsewhere.push_back(plainPath(pod.checkpointDir));
  const auto holdsIt = [&](const std::string& other) { return liesUnder(folder + "/", other); };
  if ((pod.ownDisk.watchesWorkingFolder || pod.ownDisk.awaitsPickUp) && std::ranges::none_of(layout.elsewhere, holdsIt))
    layout.workingFolder = folder;
  // In a container that starts in the root, these are the system's.
  for (const char* system :
       {"/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr", "/var"}) {
    if (folder.empty()) layout.elsewhere.emplace_back(system);
  }
  return layout;
}

int rankOf(const PodIdentity& identity, Replica replica) {
  int rank = replica.index;
  for (const auto& [role, replicas] : identity.replicas) rank += role < replica.role ? replicas : 0;
  return rank;
}

mirror::Member memberOf(const SupervisorOptions& options, int attempt) {
  if (!options.settings) return {.attempt = attempt};
  const PodIdentity& identity = options.settings->identity;
  mirror::Member member{identity.jobUid, attempt, rankOf(identity, identity.replica), 0, 0, options.startedAt};
  for (const auto& [role, replicas] : identity.replicas) {
    member.pods += traitsOf(role).trains ? replicas : 0;
    member.ranks += traitsOf(role).hasRank ? replicas * std::max(1, identity.gpus) : 0;
  }
  return member;
}

bool needsFiles(const SupervisorOptions& options, const std::string& resumeFrom) {
  const mirror::Layout layout = layoutOf(options);
  return !layout.home.empty() && (layout.directory || layout.nameOf(plainPath(resumeFrom)));
}

std::string warningOfFullDisk(const std::string& folder, std::int64_t saveBytes) {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(folder + "/", error);
  // A kubelet evicts pods once a tenth of the disk is left.
  if (error || space.available >= space.capacity / 10 + saveBytes) return "";
  constexpr std::int64_t kMebibyte = 1 << 20;
  return "The disk under " + folder + "/ has " + std::to_string(space.available / kMebibyte) + " of " +
         std::to_string(space.capacity / kMebibyte) + " MiB free, and a save takes " +
         std::to_string(saveBytes / kMebibyte) +
         " MiB; have the script keep fewer saves, or give the pod a larger disk";
}

}  // namespace trainingjob
