#pragma once

#include <optional>
#include <ostream>

#include "api/replica.h"
#include "api/status.h"
#include "cli/home/home.h"
#include "cli/logs/log_output.h"
#include "cli/session.h"

namespace trainingjob::cli {

struct LogsOptions {
  std::optional<Role> role;
  std::optional<int> index;
  bool all = false;
  std::optional<int> attempt;
  std::optional<int> tail;  // of each replica
  bool follow = false;
  HomeFlags home;
};

// Prints what the status has kept of the output of that attempt, or of the last that failed. It is of whichever replica
// failed. Returns whether there is any.
bool printLastLines(const Status& status, const LogsOptions& options, LogOutput& output);

// Copies the log of one replica, or of all, to `out`, and says on `notes` where it comes from.
void showLogs(const Target& target, const LogsOptions& options, std::ostream& out, std::ostream& notes);

}  // namespace trainingjob::cli
