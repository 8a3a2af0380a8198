#pragma once

#include <string>

#include "lifecycle/observe/situation.h"

namespace trainingjob {

// A Planning is one call of plan(): the situation, and the plan that is being written. Each write shows in the
// situation at once.
class Planning : public Situation {
 public:
  Planning(const Job& plannedJob, const Observation& observation, Plan& plan)
      : Situation{plannedJob, observation, plan.status}, result(plan) {}

  void wakeAt(Time time);
  // Returns whether the time has come. If not, the job is planned again at that very moment.
  bool isDue(Time time);

  void tell(std::string reason, const std::string& message);
  void warn(std::string reason, const std::string& message);
  // Returns whether the condition's status or reason changed.
  bool setCondition(const std::string& type, bool holds, const std::string& reason, const std::string& message);
  // Ends a condition, without adding one that never held.
  void clearCondition(const std::string& type, const std::string& reason, const std::string& message);
  void removeCondition(const std::string& type);
  void finish(Phase phase, const std::string& reason, const std::string& message);

  Plan& result;
  Status& next = result.status;
  Records& nextRecords = next.records;
  // Only the code in stages/ writes this.
  Attempt& nextAttempt = nextRecords.attempt;
};

}  // namespace trainingjob
