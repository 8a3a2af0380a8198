#include "cli/shell_words.h"

#include <re2/re2.h>

namespace trainingjob::cli {

std::string shellWord(const std::string& text) {
  static const RE2 kPlain(R"([\w@%+=:,./-]+)");
  if (RE2::FullMatch(text, kPlain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

std::string flagsOf(const Target& target) {
  const auto flag = [](const char* name, const std::string& value) {
    return value.empty() ? "" : name + shellWord(value);
  };
  return flag(" -n ", target.ns) + flag(" --context ", target.context) + flag(" --kubeconfig ", target.kubeconfig);
}

}  // namespace trainingjob::cli
