#pragma once

#include <memory>
#include <string>

namespace re2 {
class RE2;
}

namespace trainingjob {

// A user's regular expression, in RE2's syntax, so that matching takes linear time and bounded memory.
// ^ and $ match at each line.
class Pattern {
 public:
  Pattern() = default;
  explicit Pattern(std::string text);

  const std::string& text() const { return text_; }
  // Empty when it is valid.
  const std::string& error() const { return error_; }
  // Null when it is not.
  const re2::RE2* compiled() const { return compiled_.get(); }

 private:
  std::string text_;
  std::string error_;
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace trainingjob
