#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace trainingjob::output {

struct Line {
  std::string_view text;                // without escape sequences
  std::optional<std::size_t> barStats;  // where the "[00:01<00:09, 2it/s]" that ends a tqdm bar starts
  bool belowAnotherBar = false;         // the cursor went up and came down again, as it does for a nested bar
  bool endsInNewline = false;
};

// Cuts one stream into what a terminal would show as lines. One ends at a newline, a carriage return, a
// backspace or the closing bracket of a tqdm bar. Only the start of a long line is kept.
class LineSplitter {
 public:
  // Consumes bytes up to the end of a line that is not blank. The line is valid until the next call.
  std::optional<Line> next(std::string_view& bytes);
  void dropLine();

 private:
  enum class Escape { None, Started, ControlSequence, Command };

  bool consumeEscape(char byte);
  void append(std::string_view text);
  bool closesBar(char bracket);
  std::optional<Line> finish(char last);

  std::array<char, 4096> text_{};
  std::size_t length_ = 0;
  std::size_t bracketStart_ = 0;
  std::size_t bracketDepth_ = 0;
  Escape escape_ = Escape::None;
  bool dropping_ = false;
  bool cursorWentUp_ = false;
  bool belowAnotherBar_ = false;
};

}  // namespace trainingjob::output
