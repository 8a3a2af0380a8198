#include "supervisor/output/custom_pattern.h"

#include "base/text.h"
#include "supervisor/output/scanning.h"

namespace trainingjob::output {

CustomPattern::CustomPattern(Pattern pattern) : pattern_(std::move(pattern)) {
  if (!pattern_.text().empty() && pattern_.compiled() != nullptr) {
    groups_.resize(pattern_.compiled()->NumberOfCapturingGroups() + 1);
  }
}

bool CustomPattern::read(std::string_view line, Reading& reading) {
  if (groups_.empty()) return false;
  const RE2& pattern = *pattern_.compiled();
  const re2::StringPiece text(line.data(), line.size());
  if (!pattern.Match(text, 0, text.size(), RE2::UNANCHORED, groups_.data(), static_cast<int>(groups_.size()))) {
    return false;
  }
  for (const auto& [name, index] : pattern.NamedCapturingGroups()) {
    std::string_view value = trim({groups_[index].data(), groups_[index].size()});
    if (name == "step") {
      if (const auto step = takeCount(value)) reading.step = Count{*step, 0};
    } else if (name == "totalSteps" || name == "total") {
      total_ = takeCount(value).value_or(total_);
    } else if (const auto number = parseNumber<double>(value)) {
      reading.metrics.push_back({name, *number, false});
    }
  }
  if (reading.step) reading.step->total = total_;
  return true;
}

}  // namespace trainingjob::output
