#pragma once

#include <functional>
#include <string>

namespace trainingjob {

// Whether every rank reads a file of that name in a save's folder, and not only the rank that wrote it.
bool isReadByAllRanks(const std::string& name);

// Reads a save into the kernel's cache, while `isWanted`, so that a command which is still starting finds it there.
// Gives up on storage of which the kernel keeps nothing. Returns how many bytes it has read.
std::uint64_t readAhead(const std::string& save, const std::function<bool()>& isWanted);

}  // namespace trainingjob
