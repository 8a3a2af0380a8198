#pragma once

#include "api/pod.h"
#include "diagnosis/exit_diagnosis.h"

namespace trainingjob {

inline constexpr const char* kNodeStoppedAnswering = "its node stopped answering";
inline constexpr const char* kNodeRebooted = "its node lost track of it, as after a reboot";

// Whether it is what a kubelet says of a container that ran before its node rebooted.
bool nodeLostTrackOf(const Exit& exit);

// Why a replica failed in that attempt. What the cluster did to its pod comes before how its command ended.
Diagnosis diagnose(const Pod& pod, int attempt);

}  // namespace trainingjob
