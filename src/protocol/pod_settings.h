#pragma once

#include "api/scan_result.h"
#include "base/secrets.h"
#include "launch/launch.h"

// What a supervisor needs in order to follow directives, and to run its command again for a later attempt. Pure.
namespace trainingjob {

// What becomes of the work on a pod's own disk.
struct OwnDisk {
  FIELD(std::string, mirrorTo);  // the job's folder, on a claim or in a store
  FIELD(bool, watchesWorkingFolder) = false;
  FIELD(std::vector<std::string>, otherVolumes);  // where they are mounted
  FIELD(bool, keepsResults) = false;
  FIELD(bool, awaitsPickUp) = false;
  FIELD(std::string, earlierSave);  // the URI of PodSettings::firstCheckpoint, in another job's folder
  std::string workingFolder;        // which only the supervisor can know
};

// Where the copies of the compilers' caches are kept, and the image that they are for.
struct CacheSettings {
  FIELD(std::string, folder);
  FIELD(std::string, image);
};

// What the controller tells a supervisor when it makes the pod, as the value of --directed.
struct PodSettings {
  PodIdentity identity;
  std::string setup;
  Seconds setupPatience{};                // with one that neither prints nor works; 0 waits for ever
  int firstAttempt = 0;                   // which runs at once, on the pod's own variables,
  bool standsBy = false;                  // or else when it is directed to
  Roster firstKeptPods;                   // of that attempt, under Generic
  Seconds grace = kUsualGrace;            // between SIGTERM and SIGKILL
  std::optional<Seconds> stretchedGrace;  // the same while the group saves, if that is longer
  Seconds saveGrace{};                    // for which SIGTERM waits for a save
  std::optional<SaveSignal> saveSignal;   // if it takes part in planned saves
  bool restartsAlone = false;             // so no planned save follows its pod's deletion
  bool showsAddresses = false;            // of peers that restart alone, in its own copy of /etc/hosts
  bool clearsSharedMemory = false;        // /dev/shm is the operator's, and no other container has it
  std::vector<std::string> ownValues;     // the variables of a run that the user has set, and that keep their value
  std::string checkpointDir;              // if set, a directive may name only a checkpoint under it,
  std::string firstCheckpoint;            // or this one
  bool keepsCopy = true;
  std::optional<Seconds> saveInterval;
  bool trustsExitCode = false;
  bool ignoresDivergence = false;
  bool startsWarm = false;
  SecretSources secrets;
  OwnDisk ownDisk;
  CacheSettings caches;
  std::optional<SaveMemory> saveMemory;  // for the scan before the first attempt, in a pod that may be the chief's
};

std::string formatPodSettings(const PodSettings& settings);
// Empty when the text is not one.
std::optional<PodSettings> parsePodSettings(std::string_view text);

// Whether the controller could have sent these values to that pod.
bool isPlausible(const PodSettings& settings, const RunValues& run);

struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;
};

// Takes the command as the kubelet gave it, and returns it ready to execute. `run` is empty for the first attempt.
Command commandFor(const PodSettings& settings, Command given, const std::optional<RunValues>& run);

}  // namespace trainingjob
