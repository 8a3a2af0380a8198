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
// Exits 0 with any verdict. The keys of its JSON are public.
void diagnose(const DiagnoseOptions& options, std::istream& log, std::ostream& out);

}  // namespace trainingjob::cli
