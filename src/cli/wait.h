#pragma once

#include <ostream>

#include "cli/session.h"

namespace trainingjob::cli {

struct WaitOptions {
  std::vector<std::string> names;
  std::string selector;
  std::optional<Seconds> timeout;
};

// Prints a line as each job ends, and returns whether all have succeeded. Throws, once the others have ended, if one
// was deleted or the time ran out.
bool waitForJobs(const Target& target, const WaitOptions& options, std::ostream& out, std::ostream& notes);

// Reads a number of seconds, or kubectl's form such as 1h30m. Throws std::runtime_error.
Seconds parseTimeout(const std::string& text);

}  // namespace trainingjob::cli
