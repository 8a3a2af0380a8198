#include "diagnosis/pattern_set.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace trainingjob {

RE2::Options byteOptions() {
  RE2::Options options(RE2::Latin1);
  options.set_max_mem(16 << 20);
  return options;
}

PatternSet::PatternSet(const std::vector<std::string_view>& patterns) : set_(byteOptions(), RE2::UNANCHORED) {
  for (const std::string_view pattern : patterns) {
    std::string error;
    if (set_.Add(pattern, &error) < 0) throw std::logic_error("invalid pattern: " + error);
  }
  if (!set_.Compile()) throw std::logic_error("too many patterns");
}

std::vector<int> PatternSet::matches(std::string_view text) const {
  std::vector<int> found;
  set_.Match(text, &found);
  std::ranges::sort(found);
  return found;
}

}  // namespace trainingjob
