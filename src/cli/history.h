#pragma once

#include <ostream>

#include "cli/session.h"

namespace trainingjob::cli {

void showHistory(const Target& target, bool asJson, std::ostream& out);

}  // namespace trainingjob::cli
