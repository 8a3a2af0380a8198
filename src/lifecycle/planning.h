#pragma once

#include <string>

#include "lifecycle/plan.h"

namespace trainingjob {

// One call of plan(): what the policies read, and the plan that they write in turn.
class Planning {
 public:
  Planning(const Job& plannedJob, const Observation& observation);
  Planning(const Planning&) = delete;

  // Whether the time has come. If not, the plan asks to be made again then.
  bool reached(Time time);

  void tell(std::string reason, const std::string& message);
  void warn(std::string reason, const std::string& message);
  // Returns whether the condition's status or reason changed.
  bool setCondition(const std::string& type, bool holds, const std::string& reason, const std::string& message);
  // Ends a condition, without adding one that never held.
  void clearCondition(const std::string& type, const std::string& reason, const std::string& message);
  void finish(Phase phase, const std::string& reason, const std::string& message);

  bool attemptActive() const { return attempt.stage == Stage::Launching || attempt.stage == Stage::Launched; }

  const Job& job;
  const Spec& spec;
  const Observation& seen;
  const Time now;
  Plan result;
  Status& status;
  AttemptState& attempt;
};

}  // namespace trainingjob
