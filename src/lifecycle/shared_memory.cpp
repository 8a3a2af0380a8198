#include "lifecycle/shared_memory.h"

#include <algorithm>

namespace trainingjob {
namespace {

Bytes firstSize(const Spec& spec, const RoleSpec& role) {
  if (spec.sharedMemory.size) return *spec.sharedMemory.size;
  // Its pages count as the container's memory, so it must leave room under the limit.
  if (role.memoryLimit) return {std::max(64 * kMiB, role.memoryLimit->count / 2 / kMiB * kMiB)};
  return {role.gpus > 0 ? 8 * kGiB * role.gpus : 2 * kGiB};
}

}  // namespace

std::map<Role, Bytes> sharedMemorySizes(const Spec& spec) {
  std::map<Role, Bytes> sizes;
  for (const auto& [name, role] : spec.roles) {
    if (!role.mountsSharedMemory) sizes[name] = firstSize(spec, role);
  }
  return sizes;
}

}  // namespace trainingjob
