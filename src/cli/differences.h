#pragma once

#include "api/job.h"

namespace trainingjob::cli {

// "train", of `torchrun --nproc-per-node 8 src/train.py`.
std::string scriptOf(const std::vector<std::string>& command);

// For each job, the variables and arguments that it does not share with all others that run the same script. Pure.
std::vector<std::string> differencesAmong(const std::vector<Job>& jobs);

}  // namespace trainingjob::cli
