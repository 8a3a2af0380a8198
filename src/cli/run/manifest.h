// The manifests that `run` and `rerun` submit. Pure. What cannot be done throws std::runtime_error.
#pragma once

#include <optional>

#include "api/job.h"
#include "base/json.h"

namespace trainingjob::cli {

// What the flags of `run` and `rerun` change. What is not set stays as it is.
struct JobChanges {
  std::string name;
  std::string image;
  std::optional<int> nodes;
  std::optional<int> gpus;
  std::optional<Framework> framework;
  std::string claim;
  std::string store;
  std::string checkpointDir;
  std::optional<std::string> setup;  // an empty one removes it
  std::vector<std::string> env;      // NAME=VALUE
  std::vector<std::string> secrets;
  std::vector<std::string> command;
  std::optional<CodeSpec> code;
  bool isFollowed = false;    // by the plugin, to its end
  bool keepsResults = false;  // also if no folder is shipped
};

// `base` is null, or a TrainingJob that may lack any part. `suffix` makes a name unique where none is given.
Json manifestToRun(const Json& base, const JobChanges& changes, const std::string& suffix);

struct Rerun {
  Json manifest;
  std::string start;  // for the user: what it starts from
};

// `others` are the namespace's jobs, which may be saving in the same folder.
Rerun manifestToRerun(const Json& old, const JobChanges& changes, bool fresh, const std::vector<Job>& others,
                      const std::string& suffix);

// Whether every container starts as its image says, in the image's own folder, so that none would use shipped code.
bool runsOnlyEntrypoints(Json manifest);

// A line for each role that has not taken the image or the command of the flags.
std::string whatRolesKeep(const Json& manifest, const JobChanges& changes);

// A line for the user, or nothing if the job has somewhere to save.
std::string whatALostPodCosts(const Json& manifest);

}  // namespace trainingjob::cli
