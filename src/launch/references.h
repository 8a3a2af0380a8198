#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

// A kubelet expands $(NAME) once, when the container starts, but some variables differ in each attempt. So the
// controller turns references to those into placeholders, which the kubelet leaves alone and the supervisor fills in.
// All other expansion stays with the kubelet, and so follows its rules exactly.
namespace trainingjob {

// The user's variable NAME keeps its first attempt's value, for probes and hooks. If that depends on the attempt, a
// second variable with this prefix holds the same text with placeholders.
inline constexpr std::string_view kTemplatePrefix = "TRAININGJOB_TEMPLATE_";

struct DeferredNames {
  std::set<std::string> ofTheRun;   // the operator's own variables
  std::set<std::string> templated;  // the user's variables that have a template
};

// Rewrites the $(NAME) references to those names, and nothing else.
std::string deferReferences(std::string_view text, const DeferredNames& names);

// In one pass, so that a value is never taken for a placeholder.
std::string fillPlaceholders(std::string_view text, const std::map<std::string, std::string>& values);

}  // namespace trainingjob
