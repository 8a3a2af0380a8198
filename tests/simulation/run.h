#pragma once

#include <cstdint>

#include "tally.h"

namespace trainingjob::simulation {

// Lives through one job's story, faults and all, and adds it to the tally. Throws Violation.
void run(std::uint64_t seed, Tally& tally);

}  // namespace trainingjob::simulation
