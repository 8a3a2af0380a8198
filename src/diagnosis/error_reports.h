#pragma once

#include <vector>

#include "diagnosis/log_lines.h"

namespace trainingjob {

using Lines = std::vector<const LogLine*>;

// One exception of a chain, or the words of an abort.
struct RaisedError {
  Lines frames;
  Lines message;
  // Raised from the error before it, rather than merely while handling that.
  bool wrapsPrevious = false;
};

struct ErrorReport {
  enum class Kind {
    Exception,
    Abort,
    Background,  // of a thread or a worker process, which the program may outlive
    Dismissed,   // printed by a program that went on, or that was already shutting down
  };

  Kind kind = Kind::Exception;
  // Oldest first. Only the first can have no message, when the log starts after it.
  std::vector<RaisedError> chain;
};

// A log, sorted by what its lines are part of. It points into the lines.
struct ErrorReports {
  // In the order of their last errors.
  std::vector<ErrorReport> reports;
  // Lines outside any report, since training last moved.
  Lines loose;
  // Whether a launcher of several processes spoke, and its line if a signal ended the first of them to fail.
  bool launched = false;
  const LogLine* childSignal = nullptr;
};

ErrorReports findErrorReports(const std::vector<LogLine>& lines);

}  // namespace trainingjob
