#pragma once

#include <iosfwd>
#include <optional>

#include "cli/job_client.h"

namespace trainingjob::cli {

struct LogsOptions {
  std::optional<Role> role;
  std::optional<int> index;
  bool follow = false;
};

// Copies a replica's log to `out` unchanged, and says on `notes` when it moves to another pod.
void showLogs(const Target& target, const LogsOptions& options, std::ostream& out, std::ostream& notes);

}  // namespace trainingjob::cli
