#pragma once

#include "supervisor/keeper/family.h"

namespace trainingjob {

// Ends a whole family: SIGTERM, and SIGKILL after the grace period. Once the command has ended, it waits only for
// processes that may be saving. The others get a moment, so that they do not hold the next attempt up.
class FamilyStop {
 public:
  enum class Progress { UnderWay, Done, Unkillable };

  static FamilyStop begin(Family& family, Duration grace);
  // For a family that has had its SIGTERM. Every member but a helper keeps the whole grace period.
  static FamilyStop limit(Family& family, Duration grace);

  // Call it whenever a child has ended, and often besides.
  Progress advance();

 private:
  FamilyStop(Family& family, Duration grace) : family_(&family), killAt_(steadyNow() + grace) {}

  bool mayBeSaving(const ProcessInfo& process) const;

  Family* family_;
  SteadyTime killAt_;
  bool commandHadEnded_ = false;
  std::set<pid_t> bystanders_;  // were there at the SIGTERM, with no handler of their own
};

}  // namespace trainingjob
