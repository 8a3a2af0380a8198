#pragma once

#include "api/scan_result.h"
#include "api/spec.h"

// Which of the saves that a scan has judged an attempt starts from. Pure.
namespace trainingjob {

// Something about the directory that the user would not expect.
struct SaveWarning {
  std::string reason;
  std::string message;
};

struct SaveChoice {
  std::optional<Checkpoint> newest;
  std::optional<Checkpoint> previous;
  bool isDoubtful = false;            // no save was whole
  std::string loss;                   // names the torn saves, if they are all that is left of the job's work
  std::vector<SaveWarning> warnings;  // the gravest first
};

// Chooses the job's newest whole save, or else its newest doubtful one.
SaveChoice chooseSave(const ScanResult& scanResult, const CheckpointSpec& spec, const Status& status, Time now);

// Whether a supervisor of that job can have found a save there: in the directory, or in the script's working folder.
bool mayBeSaveOf(const Spec& spec, const std::string& path);

// Whether a scan before a pod's first command shows saves of that very attempt. Then a pod of this name has come and
// gone unseen, and this one was not told of its saves.
bool showsEarlierRun(const ScanResult& scanResult);
// What such a pod says in place of running its command, so that the job restarts from those saves.
inline constexpr const char* kEarlierRunRefusal = "an earlier pod of this attempt has saved, so the job must restart";

SaveMemory memoryOf(const CheckpointSpec& spec, const Status& status);

// Returns why a job must not start in a folder that the scan shows to hold another's work, or an empty text.
// Only what was written before `start` counts.
std::string refusalOfExistingSaves(const ScanResult& scanResult, Time start = Time::max());

}  // namespace trainingjob
