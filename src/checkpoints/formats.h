#pragma once

#include <string_view>

#include "api/scan_result.h"
#include "checkpoints/storage.h"

namespace trainingjob::checkpoints {

// Whether reading a file of that name could show anything.
bool canBeChecked(std::string_view name);

// Whether a state file or a commit marker ends where its format says that it should. Tensors are not read. A file is
// torn only if it begins as its format does, or has not been written that far.
Integrity checkFormat(std::string_view name, const InputFile& file);

}  // namespace trainingjob::checkpoints
