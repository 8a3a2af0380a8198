#pragma once

#include <string>

#include "lifecycle/plan.h"

namespace trainingjob {

// One call of plan(): what the policies read, and the plan that they write in turn. A function that takes it as const
// is a query, which decides nothing.
class Planning {
 public:
  Planning(const Job& plannedJob, const Observation& observation);
  Planning(const Planning&) = delete;

  // Whether the time has come. If not, the plan will be made again then, so that no caller can forget to.
  bool reached(Time time) const;
  // Null when no such pod is known.
  const Pod* findPod(const PodId& id) const;
  // Whether the attempt's pods were made from another spec. It can be edited only while the job is suspended, but
  // the job may have been resumed before the controller saw that.
  bool specEdited() const { return attempt.pods.specFingerprint != spec.fingerprint; }

  void tell(std::string reason, const std::string& message);
  void warn(std::string reason, const std::string& message);
  // Returns whether the condition's status or reason changed.
  bool setCondition(const std::string& type, bool holds, const std::string& reason, const std::string& message);
  // Ends a condition, without adding one that never held.
  void clearCondition(const std::string& type, const std::string& reason, const std::string& message);
  void finish(Phase phase, const std::string& reason, const std::string& message);

  Plan take();

  const Job& job;
  const Spec& spec;
  const Observation& seen;
  const Time now;
  Plan result;
  Status& status;
  AttemptState& attempt;

 private:
  mutable std::optional<Time> wakeAt_;
};

}  // namespace trainingjob
