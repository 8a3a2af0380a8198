#include "base/secrets.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace trainingjob {
namespace {

// A shorter value, such as "true" or "1", is part of too many other words.
constexpr std::size_t kShortestSecret = 6;

bool holdsSecret(const std::string& name, const std::string& value, const SecretSources& sources) {
  static const RE2 kSaysSo(R"((?i)(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)$)");
  static const RE2 kOfImageOrCluster(
      R"(^(HOSTNAME|TERM|SHELL|LANG|LC_\w+|(KUBERNETES|NV|NVIDIA|CUDA|NCCL|CONDA)_\w+)$|)"
      R"(PATH$|_VERSION$|_SERVICE_(HOST|PORT)|_PORT(_\d+_\w+)?$)");
  static const RE2 kPath(R"((/[a-z\d._-]+)+/?)");
  if (std::ranges::count(sources.named, name) > 0) return true;
  if (RE2::FullMatch(value, kPath)) return false;
  return RE2::PartialMatch(name, kSaysSo) || (sources.hasWholeSecret && std::ranges::count(sources.plain, name) == 0 &&
                                              !RE2::PartialMatch(name, kOfImageOrCluster));
}

// An HTTP client prints only the path of a URL, and Python's repr() doubles each backslash.
std::vector<std::string> printedFormsOf(const std::string& value) {
  static const RE2 kUrl(R"(\w+://(?:[^:/]*:([^/]*)@)?[^/]*(/.{12,})?.*)");
  std::string password, path, quoted = value;
  RE2::FullMatch(value, kUrl, &password, &path);
  RE2::GlobalReplace(&quoted, R"(\\)", R"(\\\\)");
  return {value, quoted == value ? "" : quoted, password, path};
}

}  // namespace

std::string maskCredentials(std::string_view text) {
  // Each choice has a group for what stays, and the rest of it is the credential.
  static const RE2 kCredential(
      R"re((?i)(://[^\s/:@]*:)[^\s/]+(@)|(://)[\w.-]{16,}(@)|)re"
      R"re(([?&][\w-]*(?:token|key|secret|password|signature|sig|credential)=)[^\s&'"]+|)re"
      R"re(((?:authorization|cookie|x-[\w-]*(?:key|token))['"]?\s*[:=,]\s*b?['"]?(?:(?:bearer|basic|token) )?|)re"
      R"re(\bbearer |(?:token|secret|password|(?:api|access)[_-]?key)['"]?\s*[:=]\s*['"]?)[\w.+/=~-]{12,})re",
      RE2::Latin1);
  std::string masked(text);
  RE2::GlobalReplace(&masked, kCredential, R"(\1\3\5\6***\2\4)");
  return masked;
}

Secrets::Secrets(const std::map<std::string, std::string>& environment, const SecretSources& sources) {
  for (const auto& [name, value] : environment) {
    if (!holdsSecret(name, value, sources)) continue;
    // Output is shown line by line, and a Secret that was made from a file ends in a line break.
    for (const std::string_view line : split(value, '\n')) {
      for (std::string& form : printedFormsOf(std::string(trim(line)))) {
        if (form.size() >= kShortestSecret) values_.push_back(std::move(form));
      }
    }
  }
  std::ranges::sort(values_, std::greater(), &std::string::size);
}

std::string Secrets::mask(std::string_view text) const {
  std::string masked(text);
  for (const std::string& value : values_) {
    for (std::size_t at = 0; (at = masked.find(value, at)) != std::string::npos; at += 3)
      masked.replace(at, value.size(), "***");
  }
  return maskCredentials(masked);
}

}  // namespace trainingjob
