#pragma once

#include "cli/job_client.h"

namespace trainingjob::cli {

// One job gets a screen. Several get a table, and their losses in one picture.
void showStatus(const Target& target, const std::vector<std::string>& names, const std::string& selector, bool asJson);

// Shows the job until it ends, through any outage. Returns whether it succeeded.
bool watch(const Target& target);

}  // namespace trainingjob::cli
