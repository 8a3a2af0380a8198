#pragma once

#include "supervisor/checkpoints/contents.h"
#include "supervisor/checkpoints/formats.h"

namespace trainingjob::checkpoints {

// Whether a save has all the files that its framework writes, and each of them to its end.
Integrity checkSave(const Save& save, const Contents& contents);

// Tells the folder of a step from that of a run, when its name is only a number.
bool hasSaveMarker(const std::string& folder);

}  // namespace trainingjob::checkpoints
