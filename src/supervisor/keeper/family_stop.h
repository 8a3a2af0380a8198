#pragma once

#include "supervisor/keeper/family.h"

namespace trainingjob {

// Ends a whole family: SIGTERM, and SIGKILL after the grace period. What outlives the command gets only a moment.
class FamilyStop {
 public:
  enum class Progress { UnderWay, Done, Unkillable };

  static FamilyStop begin(Family& family, Duration grace);
  // For a family that has had its SIGTERM. Every member keeps the whole grace period.
  static FamilyStop limit(Family& family, Duration grace);

  // Call it whenever a child has ended, and often besides.
  Progress advance();

 private:
  FamilyStop(Family& family, Duration grace) : family_(&family), killAt_(steadyNow() + grace) {}

  bool scriptMayBeSaving(const std::vector<ProcessInfo>& members) const;

  Family* family_;
  SteadyTime killAt_;
  bool hurriesLeftovers_ = false;
  std::set<pid_t> handlers_;  // the command's descendants that were to handle the SIGTERM
};

}  // namespace trainingjob
