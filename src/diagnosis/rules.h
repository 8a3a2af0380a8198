#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/spec.h"
#include "api/status.h"

namespace trainingjob {

// The first rule whose tests all match. A rule with an invalid pattern never does, and none overrides Preempted.
// Large patterns see only the end of the log. Even so a call can take seconds, so make few.
std::optional<MatchedRule> matchRule(const std::vector<Rule>& rules, Cause cause, std::optional<int> exitCode,
                                     std::string_view log);

bool anyReadsLog(const std::vector<Rule>& rules);

// Names the first invalid pattern and its fault. Empty when there is none.
std::string invalidPattern(const Spec& spec);

// What is done about a cause when no rule matches and the attempt saved no newer checkpoint.
Action usualAction(Cause cause);

}  // namespace trainingjob
