#pragma once

#include "lifecycle/observe/group.h"

namespace trainingjob {

// Returns the pods to delete because the status no longer wants them, to give up because their node does not answer,
// and to forget.
PodActions podsToTearDown(const Situation& s);

// Whether nothing of the stopped attempt runs any more.
bool allStopped(const Situation& s);
// Whether a replica of the stopped attempt may yet save, which can turn the end of the job into a restart.
bool mayStillSave(const Situation& s);

}  // namespace trainingjob
