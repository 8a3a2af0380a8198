#pragma once

#include "lifecycle/policy/verdict.h"

// A job keeps off an avoided node, and uses a suspect one only if there is no other. Each ban lasts for kLongRun.
namespace trainingjob {

inline constexpr std::size_t kMaxAvoided = 32;

// When the node last came under suspicion. Empty if it is under none.
std::optional<Time> suspectedAt(const RecoveryState& recovery, const std::string& node);

// Whether the pod was placed before the job began to avoid its node.
bool isOnAvoidedNode(const RecoveryState& recovery, const Pod& pod);

// Whether the job has yet to avoid a node whose hardware failed a job of its namespace at that time.
bool isNewFault(const Situation& s, const std::string& node, Time faultTime);

// Whether the node has been found sound since the ban began.
bool isCleared(const Situation& s, const ByName<Time>::value_type& ban);

// Returns the avoided nodes that have not failed this job after it gave them a second chance.
std::vector<std::string> softBansOf(const Status& status);

// Whether a pod has found no node for minutes, and such a ban may be why.
bool bansLeaveNoNode(const Situation& s, const Group& group);

// Whether the job has avoided some node for long enough, or the node has been cleared.
bool mayForgiveANode(const Situation& s);

// Stops an attempt whose pod was waiting for a node, and got the very one that another job had to leave.
std::optional<Verdict> faultyNodes(const Situation& s, const Group& group);

// A pod's affinity cannot be changed, so an attempt starts again if one has found no node by the time a ban ends.
std::optional<Verdict> forgivenNodes(const Situation& s, const Group& group);

}  // namespace trainingjob
