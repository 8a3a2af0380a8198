#pragma once

#include <string_view>

#include "supervisor/output/reading.h"

namespace trainingjob::output {

// Adds the counters and metrics in the text to the reading. "step=10", "Step [10/100]", JSON and Python's
// dicts are all a word, some punctuation and a number, so one pass reads them all.
void readKeyValues(std::string_view text, Reading& reading);

}  // namespace trainingjob::output
