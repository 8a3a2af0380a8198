#pragma once

#include <cstdint>

// What a container keeps from one attempt to the next.
namespace trainingjob {

// How many of its processes the kernel has killed for lack of memory. 0 when the cgroup does not say.
std::int64_t countOomKills();

// Whether less than a quarter, or less than 2 GiB, is free of the container's limit or of the node's memory.
bool memoryIsShort();

// Empties /dev/shm, but for volumes that are mounted inside it. False when something else is left.
bool clearSharedMemory();

}  // namespace trainingjob
