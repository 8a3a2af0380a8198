#pragma once

#include "mirror/pod_mirror.h"
#include "supervisor/options.h"

// What the supervisor knows of the folders on its pod's own disk.
namespace trainingjob {

// Its home is empty where nothing is mirrored, and it may still have a working folder whose saves are watched.
mirror::Layout layoutOf(const SupervisorOptions& options);
int rankOf(const PodIdentity& identity, Replica replica);
mirror::Member memberOf(const SupervisorOptions& options, int attempt);

// Whether a command that is given that save must not start before the mirror has brought its files.
bool needsFiles(const SupervisorOptions& options, const std::string& resumeFrom);

// Says that the disk under the folder has no room for a save of that size. Empty while it has.
std::string warningOfFullDisk(const std::string& folder, std::int64_t saveBytes);

}  // namespace trainingjob
