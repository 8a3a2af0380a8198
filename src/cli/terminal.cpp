#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

namespace trainingjob::cli {
namespace {

// Zero where it is not known.
winsize windowSize() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size;
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

}  // namespace

bool Terminal::canRedraw() { return isatty(STDOUT_FILENO) == 1 && variable("TERM") != "dumb"; }

Display Terminal::display() {
  Display display{.colour = canRedraw() && variable("NO_COLOR").empty()};
  if (const int columns = windowSize().ws_col; columns > 0) display.width = columns;
  return display;
}

void Terminal::redraw(std::vector<std::string> lines) {
  // A line that scrolled away or wrapped could not be erased.
  if (const std::size_t rows = windowSize().ws_row; rows > 1 && lines.size() >= rows) lines.resize(rows - 1);
  constexpr const char* kWrapOff = "\x1b[?7l";
  constexpr const char* kWrapOn = "\x1b[?7h";
  if (lines == shown_) return;
  std::cout << erasure() + kWrapOff + joined(lines) + kWrapOn << std::flush;
  shown_ = std::move(lines);
}

void Terminal::print(const std::vector<std::string>& lines) {
  std::cout << erasure() + joined(lines) << std::flush;
  shown_.clear();
}

std::string Terminal::erasure() const {
  return shown_.empty() ? "" : "\r\x1b[" + std::to_string(shown_.size()) + "A\x1b[J";
}

}  // namespace trainingjob::cli
