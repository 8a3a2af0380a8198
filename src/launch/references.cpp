#include "launch/references.h"

namespace trainingjob {
namespace {

constexpr std::string_view kPlaceholderStart = "%{trainingjob:";

std::string deferred(const std::string& name, const DeferredNames& names) {
  if (names.templated.contains(name)) return "$(" + std::string(kTemplatePrefix) + name + ")";
  if (names.ofTheRun.contains(name)) return std::string(kPlaceholderStart) + name + "}";
  return "$(" + name + ")";
}

}  // namespace

std::string deferReferences(std::string_view text, const DeferredNames& names) {
  std::string result;
  while (!text.empty()) {
    const std::size_t close = text.starts_with("$(") ? text.find(')') : std::string_view::npos;
    if (close != std::string_view::npos) {
      result += deferred(std::string(text.substr(2, close - 2)), names);
      text.remove_prefix(close + 1);
    } else {
      // $$ is an escaped dollar, so its second half starts no reference.
      const std::size_t length = text.starts_with("$$") ? 2 : 1;
      result += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return result;
}

std::string fillPlaceholders(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string result;
  for (std::size_t start = 0; (start = text.find(kPlaceholderStart)) != std::string_view::npos;) {
    result += text.substr(0, start);
    text.remove_prefix(start + kPlaceholderStart.size());
    const std::size_t close = text.find('}');
    const auto value = close != std::string_view::npos ? values.find(std::string(text.substr(0, close))) : values.end();
    result += value != values.end() ? std::string_view(value->second) : kPlaceholderStart;
    if (value != values.end()) text.remove_prefix(close + 1);
  }
  return result.append(text);
}

}  // namespace trainingjob
