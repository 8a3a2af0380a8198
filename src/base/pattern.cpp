#include "base/pattern.h"

#include <re2/re2.h>

namespace trainingjob {

Pattern::Pattern(std::string text) : text_(std::move(text)) {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(std::int64_t{512} * 1024);
  auto compiled = std::make_shared<const RE2>("(?m)" + text_, options);
  if (compiled->ok()) {
    compiled_ = std::move(compiled);
  } else {
    // The error quotes the pattern, which should be the user's own.
    error_ = RE2(text_, options).error();
  }
}

}  // namespace trainingjob
