#include "supervisor/output/line_splitter.h"

#include <algorithm>
#include <utility>

#include "supervisor/output/tqdm.h"

namespace trainingjob::output {
namespace {

constexpr auto kSpecial = [] {
  std::array<bool, 256> special{};
  for (const unsigned char byte : std::string_view("\n\r\b\x1b[]")) special[byte] = true;
  return special;
}();

}  // namespace

std::optional<Line> LineSplitter::next(std::string_view& bytes) {
  while (!bytes.empty()) {
    if (escape_ != Escape::None) {
      if (consumeEscape(bytes.front())) bytes.remove_prefix(1);
      continue;
    }
    const auto* special = std::ranges::find_if(bytes, [](unsigned char byte) { return kSpecial[byte]; });
    const std::size_t plain = special - bytes.begin();
    append(bytes.substr(0, plain));
    bytes.remove_prefix(plain);
    if (bytes.empty()) break;

    const char byte = bytes.front();
    bytes.remove_prefix(1);
    if (byte == '\x1b') {
      escape_ = Escape::Started;
    } else if ((byte != '[' && byte != ']') || closesBar(byte)) {
      if (auto line = finish(byte)) return line;
    }
  }
  return std::nullopt;
}

void LineSplitter::dropLine() {
  dropping_ = true;
  escape_ = Escape::None;
  cursorWentUp_ = belowAnotherBar_ = false;
}

// False for a byte that breaks the sequence off, so that a stray escape never swallows the next line.
bool LineSplitter::consumeEscape(char byte) {
  const Escape escape = std::exchange(escape_, Escape::None);
  if (static_cast<unsigned char>(byte) < ' ') return byte == '\a';
  if (escape == Escape::Command || (escape == Escape::Started && byte == ']')) {
    escape_ = Escape::Command;
  } else if (escape == Escape::Started) {
    if (byte == '[' || byte == '(') escape_ = Escape::ControlSequence;
  } else if (byte >= ' ' && byte <= '?') {
    escape_ = Escape::ControlSequence;
  } else if (byte == 'A') {
    cursorWentUp_ = true;
    belowAnotherBar_ = false;
  }
  return true;
}

void LineSplitter::append(std::string_view text) {
  const std::size_t kept = std::min(text.size(), text_.size() - length_);
  std::copy_n(text.begin(), kept, text_.begin() + length_);
  length_ += kept;
}

bool LineSplitter::closesBar(char bracket) {
  if (length_ == text_.size()) return false;
  text_[length_++] = bracket;
  if (bracket == '[') {
    if (bracketDepth_++ == 0) bracketStart_ = length_ - 1;
    return false;
  }
  if (bracketDepth_ == 0) return false;
  if (--bracketDepth_ > 0) return false;
  return isTqdmStats({text_.data() + bracketStart_, length_ - bracketStart_});
}

std::optional<Line> LineSplitter::finish(char last) {
  Line line;
  line.text = {text_.data(), std::exchange(length_, 0)};
  bracketDepth_ = 0;
  if (std::exchange(dropping_, false) || line.text.find_first_not_of(' ') == std::string_view::npos) {
    if (last == '\n' && cursorWentUp_) belowAnotherBar_ = true;
    return std::nullopt;
  }
  if (last == ']') line.barStats = bracketStart_;
  line.belowAnotherBar = std::exchange(belowAnotherBar_, false);
  line.endsInNewline = last == '\n';
  cursorWentUp_ = false;
  return line;
}

}  // namespace trainingjob::output
