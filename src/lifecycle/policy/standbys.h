#pragma once

#include "lifecycle/observe/group.h"

// Standbys are idle worker pods, and a job never waits for one. A spare can take the rank of a worker that loses its
// pod. A scout waits in the place of a worker that the job lacks, so the scheduler itself says when there is room, and
// an autoscaler sees the need.
namespace trainingjob {

inline bool isBelowSize(const Situation& s) { return s.status.size && s.status.size->workers < s.status.size->asked; }

// Nobody asked for growth, so a handler that may only clean up is not enough: the spec must name the signal.
bool savesOnRequest(const Situation& s);
inline bool canGrowWithoutLoss(const Situation& s) { return s.status.checkpoint || savesOnRequest(s); }

// Empty unless this job has no use for a spare.
std::optional<Explanation> whyNoSpares(const Situation& s, const Group& group);

// Returns how many standbys the job should have now. They are scouts if it is below its size.
int standbysWanted(const Situation& s, const Group& group);

// Whether the standby's pod can never serve.
bool isSpoilt(const Situation& s, const Pod& pod);
bool isReady(const Situation& s, const Standby& standby);
int readyStandbys(const Situation& s);
// Whether it is a spare that is ready, or has a node and so is ahead of any new pod.
bool canTakeARank(const Situation& s, const Standby& standby);
bool hasSpareForARank(const Situation& s);

// Whether scouts hold nodes, though too few for the next size.
bool scoutsHoldInVain(const Situation& s);
// Returns when to send scouts again, if the present ones should give their nodes back.
std::optional<Time> laterTimeForScouts(const Situation& s);

}  // namespace trainingjob
