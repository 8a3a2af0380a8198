#pragma once

#include "api/status.h"
#include "progress/progress.h"

namespace trainingjob {

// Copies what the current attempt has reported into the status. Doing it twice changes nothing more.
void copyProgress(const Progress& progress, Status& status);

}  // namespace trainingjob
