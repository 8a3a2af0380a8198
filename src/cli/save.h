#pragma once

#include <ostream>

#include "cli/session.h"

namespace trainingjob::cli {

// Has the job's trainer save, and waits until that save is the job's checkpoint.
void saveNow(const Target& target, Seconds timeout, std::ostream& out, std::ostream& notes);

}  // namespace trainingjob::cli
