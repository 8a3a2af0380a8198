#pragma once

#include <set>
#include <string>

#include "base/json.h"

namespace trainingjob {

// Leaves the references to these variables, in a container's command, args and env, for its supervisor to fill in at
// each attempt. launch/references.h says how.
void deferRunVariables(std::set<std::string> ofTheRun, Json& container);

}  // namespace trainingjob
