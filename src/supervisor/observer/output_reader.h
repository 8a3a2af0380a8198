#pragma once

#include <array>
#include <string>

#include "supervisor/output/output_parser.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

// Follows the rings: parses what it can keep up with, and keeps the end of both streams for a diagnosis.
class OutputReader {
 public:
  OutputReader(const SharedState& shared, const Pattern& pattern, const Secrets& secrets)
      : shared_(shared), parser_(pattern, secrets) {}

  // Returns whether there was anything new.
  bool catchUp();
  void skipToEnd();

  const ParsedProgress& progress() const { return parser_.progress(); }
  // When the latest step was printed, at the earliest.
  Time lastStepNotBefore() const { return lastStepNotBefore_; }
  // The same for the latest finite loss.
  Time lastFiniteNotBefore() const { return lastFiniteNotBefore_; }
  const std::string& tail() const { return tail_; }

 private:
  void read(Stream stream, std::uint64_t end);

  const SharedState& shared_;
  OutputParser parser_;
  std::array<std::uint64_t, 2> positions_{};
  std::string block_;
  std::string tail_;
  Time lastStepNotBefore_;
  Time lastFiniteNotBefore_;
  Stream lastStream_ = Stream::Output;
};

}  // namespace trainingjob
