#pragma once

#include "api/pod.h"
#include "diagnosis/exit_diagnosis.h"

namespace trainingjob {

// Why a replica's pod failed. What the cluster did to it comes before how its container exited.
Diagnosis diagnose(const Pod& pod);

}  // namespace trainingjob
