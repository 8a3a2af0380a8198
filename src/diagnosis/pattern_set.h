#pragma once

#include <re2/re2.h>
#include <re2/set.h>

#include <string_view>
#include <vector>

namespace trainingjob {

// Logs are bytes, so patterns must not expect UTF-8.
RE2::Options byteOptions();

// Many patterns, all searched for in one linear pass. Throws std::logic_error on a pattern that is not valid.
class PatternSet {
 public:
  explicit PatternSet(const std::vector<std::string_view>& patterns);

  // The positions of the patterns found in the text, in ascending order.
  std::vector<int> matches(std::string_view text) const;

 private:
  RE2::Set set_;
};

}  // namespace trainingjob
