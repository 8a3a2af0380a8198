#include "api/attention.h"

#include <algorithm>

#include "base/text.h"

namespace trainingjob {
namespace {

bool isOneOf(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

}  // namespace

std::vector<const Condition*> warningsIn(const Status& status) {
  std::vector<const Condition*> warnings;
  for (const Condition& condition : status.conditions) {
    const bool isNews = isOneOf(condition.type, {"Running", "Succeeded", "Failed", "Suspended", "RestartedInPlace",
                                                 "ResultsWaiting", "SparesReady", "TensorBoardReady"});
    if (!isNews && condition.status == (condition.type == "Supervised" ? "False" : "True"))
      warnings.push_back(&condition);
  }
  return warnings;
}

std::string titleOfWarning(const Condition& warning) {
  return warning.type == "Supervised" ? "Unsupervised" : warning.type;
}

const Condition* obstacleIn(const Status& status) {
  if (status.finished()) return status.phase == Phase::Failed ? status.condition("Failed") : nullptr;
  const Condition* running = status.condition("Running");
  const bool isUsual = running == nullptr ||
                       isOneOf(running->reason, {"ReplicasRunning", "Starting", "Stopping", "Completing", "Suspended"});
  return isUsual ? nullptr : running;
}

std::string attentionTo(const Status& status) {
  constexpr std::size_t kLongestError = 60;
  std::string text;
  if (const Condition* obstacle = obstacleIn(status)) {
    text = obstacle->reason;
    // A deadline or a folder can end a job long after its last failure.
    if (!status.failures.empty() && contains(obstacle->message, status.failures.back().message))
      text += (status.failures.back().place == kSetupPlace ? " in setup: " : ": ") +
              printable(status.failures.back().message, kLongestError);
  }
  std::string titles;
  for (const Condition* warning : warningsIn(status)) titles += (titles.empty() ? "" : ", ") + titleOfWarning(*warning);
  return titles.empty() ? text : text + (text.empty() ? "" : "; ") + "Warning: " + titles;
}

}  // namespace trainingjob
