#pragma once

#include "api/look.h"
#include "launch/launch.h"

// What a supervisor needs in order to follow directives. A resident one stays when its command fails, and runs it again
// for a later attempt. Pure.
namespace trainingjob {

// What the controller tells a supervisor when it makes the pod, as the value of --in-place or --directed.
struct Residence {
  Seat seat;
  int firstAttempt = 0;                   // which runs at once, on the pod's own variables,
  bool standsBy = false;                  // or else when it is directed to
  Seconds grace = kUsualGrace;            // between SIGTERM and SIGKILL
  std::optional<Seconds> stretchedGrace;  // the same while the group saves, if that is longer
  Seconds saveGrace{};                    // for which SIGTERM waits for a save
  std::optional<SaveSignal> saveSignal;   // if it takes part in planned saves
  bool restartsAlone = false;             // so no planned save follows its pod's deletion
  bool clearsSharedMemory = false;        // /dev/shm is the operator's, and no other container has it
  std::vector<std::string> ownValues;     // the variables of a run that the user has set, and that keep their value
  std::string checkpointDir;              // if set, a directive may name only a checkpoint under it,
  std::string firstCheckpoint;            // or this one
  bool keepsCopy = true;
  std::optional<SaveMemory> saveMemory;  // for the look before the first attempt, in a pod that may be the chief's
};

std::string formatResidence(const Residence& residence);
// Empty when the text is not one.
std::optional<Residence> parseResidence(std::string_view text);

// Whether the controller could have sent these values to that pod.
bool isPlausible(const Residence& residence, const RunValues& run);

struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;
};

// Takes the command as the kubelet gave it, and returns it ready to execute. `run` is empty for the first attempt.
Command commandFor(const Residence& residence, Command given, const std::optional<RunValues>& run);

}  // namespace trainingjob
