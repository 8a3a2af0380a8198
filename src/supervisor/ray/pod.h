#pragma once

#include <string>
#include <vector>

namespace trainingjob::ray {

// What every pod of a Ray job runs. The chief starts the head, and becomes the command once all workers have joined. A
// worker starts its node, and fails when that does.
[[noreturn]] void runPod(std::vector<std::string> command);

}  // namespace trainingjob::ray
