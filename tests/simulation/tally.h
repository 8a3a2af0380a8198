#pragma once

#include <cstdint>

namespace trainingjob::simulation {

// How often the seeds held each story. A promise says little if its story never happens.
struct Tally {
  std::uint64_t restarts = 0;
  std::uint64_t inPlace = 0;         // attempts that ran in a pod of an earlier one
  std::uint64_t partlyInPlace = 0;   // those among them that had new pods too
  std::uint64_t rescuedByALook = 0;  // runs whose save was not the one that the status had
  std::uint64_t tornSaves = 0;
  std::uint64_t lostShards = 0;
  std::uint64_t restoredSaves = 0;
  std::uint64_t refusedFolders = 0;  // jobs that failed on another's saves
  std::uint64_t failedOnTornSaves = 0;
  std::uint64_t fallbacks = 0;
  std::uint64_t shrunk = 0;
  std::uint64_t grown = 0;
  std::uint64_t stalls = 0;
  std::uint64_t hardwareFaults = 0;
  std::uint64_t fullSharedMemory = 0;
};

}  // namespace trainingjob::simulation
