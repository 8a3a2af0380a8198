#pragma once

#include <string_view>

#include "supervisor/output/reading.h"

namespace trainingjob::output {

// Such as "[00:01<00:09, 2.00it/s, loss=0.3]".
bool isTqdmStats(std::string_view bracketed);

// `front` is all that comes before the stats: "Epoch 3:  40%|####      | 4/10 ", or "4it ".
bool readTqdm(std::string_view front, std::string_view stats, Reading& reading);

}  // namespace trainingjob::output
