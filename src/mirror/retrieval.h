#pragma once

#include "mirror/archive.h"

// Reading a job's folder from outside the job, whether it runs or has ended. Every call can throw Trouble.
namespace trainingjob::mirror {

// Returns the folder's files, or only those of its newest save.
Files filesOfJob(checkpoints::Storage& home, const std::string& folder, bool onlyNewestSave);

// Copies a save of another job into that folder of the pod's disk, under its own name.
void fetchEarlierSave(checkpoints::Storage& home, const std::string& save, checkpoints::Storage& disk,
                      const std::string& folder);

}  // namespace trainingjob::mirror
