#pragma once

#include <string>

#include "api/pod.h"
#include "api/status.h"

namespace trainingjob {

struct Diagnosis {
  Cause cause = Cause::Unknown;
  std::string message;  // one printable line
};

// Why a replica's pod failed.
Diagnosis diagnose(const Pod& pod);

}  // namespace trainingjob
