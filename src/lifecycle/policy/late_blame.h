#pragma once

#include "lifecycle/observe/situation.h"

namespace trainingjob {

// The failure that the attempt was stopped for, as corrected by what has become known since.
struct RevisedFailure {
  Failure failure;
  bool isCertain = true;       // nothing more can become known
  bool blameHasMoved = false;  // to a pod whose node went down
  std::string suspectNode;
};

RevisedFailure reviseFailure(const Situation& s);

}  // namespace trainingjob
