#include "cli/convert/yaml_writer.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace trainingjob::cli {
namespace {

// As people write them; the rest follow by the alphabet.
constexpr std::array<std::string_view, 9> kLeadingKeys{"apiVersion", "kind",  "metadata", "name", "namespace",
                                                       "framework",  "image", "command",  "args"};

// What YAML forbids, takes for a line break, or a terminal would act on.
const RE2 kUnprintable(R"(([\x00-\x09\x0b-\x1f\x7f-\x9f\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]))");

// Far less than YAML allows, so that no version of it reads a number, a date or a boolean.
bool canBePlain(const std::string& text) {
  static const RE2 words(R"((-{0,2}[A-Za-z]|[/$])[\w./=:@+,$() -]*|[0-9]+([KMGT]i|m))");
  static const RE2 reserved("(?i)y|n|yes|no|on|off|true|false|null|.*: .*|.*[: ]");
  return RE2::FullMatch(text, words) && !RE2::FullMatch(text, reserved);
}

// Blank space at either end would need indicators that readers disagree on.
bool canBeBlock(const std::string& text) {
  static const RE2 lines(R"((?s)\S.*\S\n?)");
  return contains(text, "\n") && RE2::FullMatch(text, lines) && !contains(text, " \n") &&
         !RE2::PartialMatch(text, kUnprintable);
}

std::string inlineText(const std::string& text) {
  if (canBePlain(text)) return text;
  // JSON's escapes are YAML's too, but it leaves some of the unprintable as they are.
  std::string quoted = dumpJson(text);
  for (std::string character; RE2::PartialMatch(quoted, kUnprintable, &character);) {
    const std::string escape = character == "\x7f" ? R"("\x7f")" : Json(character).dump(-1, ' ', /*ensure_ascii=*/true);
    quoted.replace(quoted.find(character), character.size(), escape, 1, escape.size() - 2);
  }
  return quoted;
}

void writeScalar(const Json& value, const std::string& indent, std::string& out) {
  std::string_view text = asText(value);
  if (!canBeBlock(asText(value))) {
    out += (value.is_string() ? inlineText(asText(value)) : dumpJson(value)) + "\n";
    return;
  }
  const bool endsLine = text.ends_with('\n');
  out += endsLine ? "|\n" : "|-\n";
  if (endsLine) text.remove_suffix(1);
  for (const std::string_view line : split(text, '\n')) out.append(line.empty() ? "" : indent).append(line) += '\n';
}

std::vector<std::string> orderedKeys(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : asObject(object)) keys.push_back(key);
  const auto rank = [](const std::string& key) { return std::ranges::find(kLeadingKeys, key); };
  std::sort(keys.begin(), keys.end(),
            [&](const auto& a, const auto& b) { return rank(a) != rank(b) ? rank(a) < rank(b) : a < b; });
  return keys;
}

bool hasParts(const Json& value) { return value.is_structured() && !value.empty(); }

// The first line goes on from where `out` ends, which may be after a dash.
void write(const Json& value, const std::string& indent, std::string& out) {
  if (!hasParts(value)) return writeScalar(value, indent, out);
  const std::string deeper = indent + "  ";
  for (const Json& item : asArray(value)) {
    out += (out.ends_with('\n') ? indent : "") + "- ";
    write(item, deeper, out);
  }
  for (const std::string& key : orderedKeys(value)) {
    out += (out.ends_with('\n') ? indent : "") + inlineText(key) + (hasParts(value[key]) ? ":\n" : ": ");
    write(value[key], deeper, out);
  }
}

}  // namespace

std::string toYaml(const Json& object) {
  std::string out;
  write(object, "", out);
  return out;
}

}  // namespace trainingjob::cli
