#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/attempt.h"
#include "base/pattern.h"
#include "base/secrets.h"
#include "progress/number_watch.h"

namespace trainingjob {

enum class Stream { Output, Error };

// What a program's output has said so far.
struct ParsedProgress {
  // Of training as a whole: never that of one epoch, a download or a validation.
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> totalSteps;
  std::map<std::string, double> metrics;  // at most 32
  std::uint64_t steps = 0;                // how often training has been seen to advance
  std::uint64_t moves = 0;                // how often any counter has, those of side bars too
  std::string lastError;                  // the last line like "BrokenPipeError: ..." since training advanced
  StepTrail trail;
  NumberWatch numbers;
};

// Reads progress from a program's output. Any split of the same bytes gives the same result, memory is
// bounded, and time is linear. Not thread-safe.
class OutputParser {
 public:
  // `custom` is spec.progress.pattern, and may be empty or invalid.
  explicit OutputParser(const Pattern& custom = {}, const Secrets& secrets = {});
  ~OutputParser();

  void feed(Stream stream, std::string_view bytes);
  // Bytes of the stream were dropped, so the next ones may start in mid-line.
  void skip(Stream stream);

  const ParsedProgress& progress() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace trainingjob
