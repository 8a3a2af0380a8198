#include "base/text.h"

#include <utf8.h>

#include <algorithm>

namespace trainingjob {
namespace {

// The length of the terminal escape sequence that starts the text.
std::size_t escapeLength(std::string_view text) {
  if (text.starts_with("\x1b[")) {
    const auto* last = std::find_if(text.begin() + 2, text.end(), [](char c) { return c < ' ' || c > '?'; });
    return std::min<std::size_t>(text.size(), last - text.begin() + 1);
  }
  if (text.starts_with("\x1b]")) {
    const std::size_t last = text.find_first_of("\a\x1b\n", 2);
    if (last == std::string_view::npos) return text.size();
    return text[last] == '\a' ? last + 1 : last;
  }
  return std::min<std::size_t>(text.size(), 2);
}

// These set the direction of writing, and so can make a line show other words than it holds.
bool turnsText(char32_t character) {
  return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069) ||
         character == 0x200e || character == 0x200f || character == 0x61c;
}

// utfcpp throws on a character that the text's end cuts short, unless some byte follows it.
std::string validUtf8(const std::string& text) {
  std::string valid = utf8::replace_invalid(text + ' ');
  valid.pop_back();
  return valid;
}

}  // namespace

bool isUtf8(std::string_view text) { return utf8::is_valid(text); }

std::string_view firstCharacters(std::string_view text, std::size_t count) {
  const char* end = text.begin();
  for (; count > 0 && end != text.end(); --count) utf8::next(end, text.end());
  return {text.begin(), end};
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(separator), text.size());
    parts.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

std::string_view lastDrawingOf(std::string_view line) {
  line = line.substr(0, line.find_last_not_of('\r') + 1);
  return line.substr(line.rfind('\r') + 1);
}

std::string withoutEscapes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\x1b'), text.size());
    plain += text.substr(0, length);
    text.remove_prefix(length);
    text.remove_prefix(escapeLength(text));
  }
  return plain;
}

std::string printable(std::string_view text, std::size_t maxBytes) {
  std::string line;
  for (const char32_t character : utf8::utf8to32(validUtf8(withoutEscapes(text.substr(0, 8 * maxBytes))))) {
    const bool isControl = character < U' ' || (character >= U'\x7f' && character < U'\xa0');
    if (!turnsText(character)) utf8::append(isControl ? U' ' : character, line);
  }
  line = trim(line);
  if (line.size() <= maxBytes) return line;
  line.resize(maxBytes - 3);
  return line.substr(0, utf8::find_invalid(line)) + "...";
}

std::uint64_t stableHash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

std::string shortHash(std::string_view text, std::size_t length) {
  constexpr std::string_view kAlphabet = "bcdfghjklmnpqrstvwxz2456789";
  std::uint64_t hash = stableHash(text);
  std::string digits;
  for (; digits.size() < length; hash /= kAlphabet.size()) digits += kAlphabet[hash % kAlphabet.size()];
  return digits;
}

}  // namespace trainingjob
