#pragma once

#include <string>

#include "api/job.h"

namespace trainingjob::cli {

// A job, with what the commands show beside it.
struct JobView {
  Job job;
  bool wantsTensorBoard = false;
  std::string tensorBoardUrl;  // empty unless it answers

  const Condition* condition(std::string_view type) const {
    for (const Condition& candidate : job.status.conditions) {
      if (candidate.type == type) return &candidate;
    }
    return nullptr;
  }
};

}  // namespace trainingjob::cli
