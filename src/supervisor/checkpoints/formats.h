#pragma once

#include <string>

namespace trainingjob::checkpoints {

// From worst to best.
enum class Integrity { Torn, Unknown, Whole };

// Whether a file ends where its format says that it should. Tensors are not read.
Integrity checkFile(const std::string& path);

}  // namespace trainingjob::checkpoints
