#pragma once

#include <string_view>

namespace trainingjob::output {

// The line from the exception's name on, such as "BrokenPipeError: ...". Empty if it names none.
std::string_view exceptionIn(std::string_view line);

// Recognises the frames of one stream's tracebacks, and the source code that they quote.
class TracebackFilter {
 public:
  bool isFrame(std::string_view line);

 private:
  bool inFrame_ = false;
};

}  // namespace trainingjob::output
