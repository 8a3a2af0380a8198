#pragma once

#include "api/status.h"

// What a user should hear of in a job's conditions. The messages may hold anyone's text.
namespace trainingjob {

// The conditions that say that something is amiss.
std::vector<const Condition*> warningsIn(const Status& status);
// That condition's name, or its opposite where it is False: "Stalled", "Unsupervised".
std::string titleOfWarning(const Condition& warning);

// The condition that says why the job has failed or waits. Null for a job that runs, starts or stops in the usual way.
const Condition* obstacleIn(const Status& status);

// Both in a few words, for a column of a table. Empty when all is well.
std::string attentionTo(const Status& status);

}  // namespace trainingjob
