#pragma once

#include "supervisor/keeper/family.h"
#include "supervisor/keeper/grace.h"

namespace trainingjob {

// Ends a whole family: SIGTERM, and SIGKILL after the grace period. Processes that cannot be saving get only a moment,
// so that they do not hold the next attempt up.
class FamilyStop {
 public:
  enum class Progress { UnderWay, Done, Unkillable };

  static FamilyStop begin(Family& family, Grace grace);
  // For a family that has had its SIGTERM.
  static FamilyStop limit(Family& family, Grace grace);

  // Call it whenever a child has ended, and often besides.
  Progress advance();
  bool graceRanOut() const { return graceRanOut_; }

 private:
  FamilyStop(Family& family, Grace grace) : family_(&family), grace_(grace) {}

  Family* family_;
  Grace grace_;
  SteadyTime beganAt_ = steadyNow();
  SteadyTime killAt_ = SteadyTime::max();
  bool graceRanOut_ = false;
  bool commandHadEnded_ = false;
};

}  // namespace trainingjob
