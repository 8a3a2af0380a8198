#include "diagnosis/rules.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace trainingjob {
namespace {

bool matches(const Rule& rule, std::optional<int> exitCode, const std::string& log) {
  if (!rule.exitCodes.empty() && std::ranges::find(rule.exitCodes, exitCode) == rule.exitCodes.end()) return false;
  if (!rule.logPattern) return true;
  return rule.logPattern->compiled() != nullptr && RE2::PartialMatch(log, *rule.logPattern->compiled());
}

}  // namespace

std::optional<MatchedRule> matchRule(const std::vector<Rule>& rules, Cause cause, std::optional<int> exitCode,
                                     std::string_view log) {
  if (rules.empty() || cause == Cause::Preempted) return std::nullopt;
  // As the user saw it on a terminal.
  std::string plain = withoutEscapes(log);
  std::ranges::replace(plain, '\r', '\n');
  for (std::size_t index = 0; index < rules.size(); ++index) {
    if (matches(rules[index], exitCode, plain)) return MatchedRule{static_cast<int>(index), rules[index].action};
  }
  return std::nullopt;
}

std::string invalidPattern(const Spec& spec) {
  if (const auto& pattern = spec.progress.pattern; pattern) {
    if (pattern->compiled() == nullptr) return "spec.progress.pattern is invalid: " + pattern->error();
    if (pattern->compiled()->NamedCapturingGroups().empty())
      return R"(spec.progress.pattern needs a named group, such as (?P<step>\d+))";
  }
  const std::vector<Rule>& rules = spec.recovery.rules;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    const auto& pattern = rules[index].logPattern;
    if (!pattern || pattern->compiled() != nullptr) continue;
    return "spec.recovery.rules[" + std::to_string(index) + "].logPattern is invalid: " + pattern->error();
  }
  return "";
}

Action usualAction(Cause cause) {
  const bool recurs = cause == Cause::Permanent || cause == Cause::OutOfMemory || cause == Cause::DeviceOutOfMemory;
  return recurs ? Action::Fail : Action::Restart;
}

}  // namespace trainingjob
