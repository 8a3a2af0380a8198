#pragma once

#include "lifecycle/observe/situation.h"

// A drain, a preemption, a suspension or a resize finds the group whole, so it can save first. That takes two rounds:
// each supervisor says that no save is under way, and then all send the signal at one moment.
namespace trainingjob {

// Whether every rank can take part, and some script handles the signal.
bool canAskForSave(const Situation& s);

// Whether a stop for that reason begins with a save.
bool savesFirst(const Situation& s, StopReason reason);

enum class SaveProgress { UnderWay, SignalIsDue, Done, TimeIsUp };
SaveProgress progressOf(const Situation& s, const stage::Saving& saving);

}  // namespace trainingjob
