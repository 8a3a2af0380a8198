#pragma once

#include <cstdint>

namespace trainingjob::simulation {

// Lives through one job's story, faults and all. Throws Violation.
void run(std::uint64_t seed);

}  // namespace trainingjob::simulation
