#include "base/lenient_json.h"

#include "base/text.h"

namespace trainingjob {
namespace {

std::size_t nonFiniteLength(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

}  // namespace

Json parseLenientJson(std::string_view text) {
  std::string strict;
  bool inString = false;
  while (!text.empty()) {
    std::size_t length = inString ? 0 : nonFiniteLength(text);
    if (length > 0) {
      strict.append("\"").append(text.substr(0, length)).append("\"");
    } else {
      length = text.size() > 1 && text[0] == '\\' ? 2 : 1;
      inString ^= text[0] == '"';
      strict += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return parseJson(strict);
}

std::optional<double> asNumber(const Json& json) {
  return json.is_number() ? json.get<double>() : parseNumber<double>(trim(asText(json)));
}

}  // namespace trainingjob
