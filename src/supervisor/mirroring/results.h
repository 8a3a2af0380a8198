#pragma once

#include "mirror/view.h"

// The files that the chief has made in its working folder, under `kubectl trainingjob run`.
namespace trainingjob {

using Results = std::map<std::string, checkpoints::FileStatus>;

struct ResultsBound {
  std::uint64_t bytes = std::uint64_t{10} << 30;
  std::size_t files = 10'000;
};

// Returns those made since that time, the newest first as far as the bound allows. Any others are named in one more
// file, which it writes.
Results gatherResults(checkpoints::Storage& disk, const mirror::Layout& layout, Time since, ResultsBound bound = {});

// Leaves their list for `send-results`. Returns once that has sent them, or has not been at work for a while.
void awaitPickUp(const std::string& workingFolder, const Results& results, const std::function<void()>& onListed);
// The command that the plugin runs in the chief's container. Throws std::runtime_error.
void sendResults();

// The command by which the plugin downloads a job's folder. Throws std::runtime_error.
void sendFolder(const std::string& folder, bool onlyNewestSave);

}  // namespace trainingjob
