#pragma once

#include <string_view>

#include "api/status.h"

namespace trainingjob::cli {

// Null when the status has none of that type.
inline const Condition* findCondition(const Status& status, std::string_view type) {
  for (const Condition& condition : status.conditions) {
    if (condition.type == type) return &condition;
  }
  return nullptr;
}

}  // namespace trainingjob::cli
