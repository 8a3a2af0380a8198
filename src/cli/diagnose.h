#pragma once

#include <iosfwd>
#include <string>

namespace trainingjob::cli {

struct DiagnoseOptions {
  int exitCode = 0;
  std::string reason = "Error";
  std::string jobFile;
  bool json = false;
};

// Prints what the operator would make of a container that ended with this log.
// Throws std::runtime_error when the job's file is wrong.
void diagnose(const DiagnoseOptions& options, std::istream& log, std::ostream& out);

}  // namespace trainingjob::cli
