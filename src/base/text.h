#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trainingjob {

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline std::string_view lastBytes(std::string_view text, std::size_t most) {
  return text.substr(text.size() > most ? text.size() - most : 0);
}

bool isUtf8(std::string_view text);
// Returns the first `count` characters of a text that is valid UTF-8.
std::string_view firstCharacters(std::string_view text, std::size_t count);

std::string lowerCase(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
// As exec takes its arguments and variables, with a null at the end.
std::vector<char*> pointersTo(std::vector<std::string>& texts);

// Of a line that a progress bar has drawn again and again after a carriage return.
std::string_view lastDrawingOf(std::string_view line);
std::string withoutEscapes(std::string_view text);

// One line of valid UTF-8, of at most maxBytes, that is safe on a terminal: escape sequences and marks that
// reverse text are dropped, other control characters become spaces, and a text that was cut ends in "...".
std::string printable(std::string_view text, std::size_t maxBytes);

// FNV-1a. Object names depend on it, so it can never change.
std::uint64_t stableHash(std::string_view text);
// That, written with consonants and digits.
std::string shortHash(std::string_view text, std::size_t length);

// Empty unless the whole text is the number.
template <class Number>
std::optional<Number> parseNumber(std::string_view text) {
  Number number{};
  const char* first = text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): the end is passed too
  const auto [end, error] = std::from_chars(first, first + text.size(), number);
  if (error != std::errc() || end != first + text.size()) return std::nullopt;
  return number;
}

}  // namespace trainingjob
