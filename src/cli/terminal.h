#pragma once

#include <string>
#include <vector>

#include "cli/screen.h"

namespace trainingjob::cli {

// Standard output, which may be a terminal.
class Terminal {
 public:
  static bool canRedraw();
  static Display display();

  // Shows as many lines as fit, until the next call replaces them. Needs canRedraw().
  void redraw(std::vector<std::string> lines);
  // Shows all the lines for good, in place of those that redraw() left.
  void print(const std::vector<std::string>& lines);

 private:
  std::string erasure() const;

  std::vector<std::string> shown_;
};

}  // namespace trainingjob::cli
