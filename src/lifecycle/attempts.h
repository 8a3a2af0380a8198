#pragma once

#include "lifecycle/group.h"

// The stages of an attempt: Waiting, Launching, Launched, Stopping, and Waiting again.
namespace trainingjob {

void startAttemptWhenDue(Planning& p);

// Asks for the pods that are missing, and notes those that have appeared.
void launch(Planning& p, const Group& group);

void stopAttempt(Planning& p);
void stopAttemptFor(Planning& p, Failure failure);

// Once the attempt's pods have stopped, gives the verdict on its failure, if it had one.
void concludeAttempt(Planning& p);

}  // namespace trainingjob
