#include "lifecycle/policy/shared_memory.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainingjob {
namespace {

Bytes wholeMiB(std::int64_t count) { return {count / kMiB * kMiB}; }

// Its pages count as the container's memory, so it must leave room under the limit.
Bytes firstSize(const Spec& spec, const RoleSpec& role) {
  if (spec.sharedMemory.size) return *spec.sharedMemory.size;
  const int gpus = role.gpuCount == GpuCount::Unknown ? 1 : role.gpus;
  const Bytes usual = role.memoryLimit ? wholeMiB(std::max(64 * kMiB, role.memoryLimit->count / 2))
                                       : Bytes{gpus > 0 ? 8 * kGiB * gpus : 2 * kGiB};
  return std::min(usual, spec.sharedMemory.max.value_or(usual));
}

Bytes largestSize(const Spec& spec, const RoleSpec& role) {
  const auto& max = spec.sharedMemory.max;
  if (!role.memoryLimit) return max.value_or(Bytes{4 * firstSize(spec, role).count});
  // The kubelet clamps it to the limit.
  return max ? std::min(*max, *role.memoryLimit) : wholeMiB(role.memoryLimit->count / 10 * 9);
}

Bytes sizeFor(const Spec& spec, const RoleSpec& role, Bytes wanted) {
  return std::max(firstSize(spec, role), std::min(wanted, largestSize(spec, role)));
}

// Empty for a role that mounts its own, or that an edit has removed.
std::optional<Bytes> doubled(const Spec& spec, const Status& status, Role role) {
  if (!spec.roles.contains(role) || !status.sharedMemory.contains(role)) return std::nullopt;
  return sizeFor(spec, spec.roles.at(role), {2 * status.sharedMemory.at(role).count});
}

}  // namespace

std::map<Role, Bytes> sharedMemorySizes(const Spec& spec, const RecoveryState& recovery) {
  std::map<Role, Bytes> sizes;
  for (const auto& [name, role] : spec.roles) {
    const auto grown = recovery.grownSharedMemory.find(name);
    if (role.mountsSharedMemory) continue;
    sizes[name] = sizeFor(spec, role, grown != recovery.grownSharedMemory.end() ? grown->second : Bytes{});
  }
  return sizes;
}

std::optional<Bytes> largerSharedMemory(const Spec& spec, const Status& status, Role role) {
  const auto next = doubled(spec, status, role);
  return next && next > status.sharedMemory.at(role) ? next : std::nullopt;
}

std::string sharedMemoryAdvice(const Spec& spec, const Status& status, Role role) {
  if (!doubled(spec, status, role))
    return fmt::format("Enlarge the /dev/shm that the {} role's template mounts", nameOf(role));
  const auto& limit = spec.roles.at(role).memoryLimit;
  const bool boundByLimit = limit && (!spec.sharedMemory.max || spec.sharedMemory.max >= limit);
  const char* whichLimit =
      spec.roles.at(role).memoryLimitIsThePods ? "the pod's memory limit" : "the container's memory limit";
  return fmt::format("Raise {}, since the {} role filled a /dev/shm of {}",
                     boundByLimit ? whichLimit : "spec.sharedMemory.max", nameOf(role),
                     formatBytes(status.sharedMemory.at(role)));
}

}  // namespace trainingjob
