#pragma once

#include <bitset>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace trainingjob {

// What a line looks like, whatever it says. A line can have several shapes.
enum class Shape {
  TracebackStart,
  Frame,
  NativeFrame,
  Exception,
  NameAndText,  // an exception only when it follows frames
  CauseLink,
  ContextLink,
  Abort,
  IgnoredNext,
  ThreadNext,
  Record,  // written through a logger, so no part of a message above it
  Harmless,
  CarriesOn,
  Progress,
  Launcher,
  ChildExit,
  ChildSignal,
  Count,
};

struct LogLine {
  // The prefix of the local rank that wrote it, if any.
  std::string source;
  // Without escapes, prefixes and indentation.
  std::string text;
  std::size_t indent = 0;
  std::bitset<static_cast<std::size_t>(Shape::Count)> shapes;

  bool is(Shape shape) const { return shapes[static_cast<std::size_t>(shape)]; }
};

// The lines that are not blank. A carriage return ends a line too.
std::vector<LogLine> readLines(std::string_view log);

}  // namespace trainingjob
