#include "supervisor/output/python_errors.h"

#include "base/text.h"
#include "supervisor/output/scanning.h"

namespace trainingjob::output {

std::string_view exceptionIn(std::string_view line) {
  for (std::size_t i = line.find('E'); i != std::string_view::npos; i = line.find('E', i + 1)) {
    std::string_view rest = line.substr(i);
    if (!take(rest, "Error") && !take(rest, "Exception")) continue;
    if (!rest.empty() && !take(rest, ": ")) continue;
    std::size_t start = i;
    while (start > 0 &&
           (isLetter(line[start - 1]) || isDigit(line[start - 1]) || contains("._", {&line[start - 1], 1}))) {
      --start;
    }
    const bool isMetric = takeCount(rest) && take(rest, ".");  // "MeanSquaredError: 0.3"
    if (!isMetric && (start < i || i == 0)) return line.substr(start);
  }
  return {};
}

bool TracebackFilter::isFrame(std::string_view line) {
  if (inFrame_ && line.starts_with("   ")) return true;
  takeSpaces(line);
  inFrame_ = line.starts_with("File \"");
  return inFrame_;
}

}  // namespace trainingjob::output
