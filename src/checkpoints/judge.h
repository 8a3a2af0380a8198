#pragma once

#include "checkpoints/contents.h"

// The one place that says whether a save can be resumed from. Pure.
namespace trainingjob::checkpoints {

// A file that comes later than this after a save's last state file or its marker is no part of it.
inline constexpr Duration kLongestPauseInASave = 30s;

// A save that the same line of the script wrote before.
struct Forerunner {
  const Contents* contents = nullptr;
  bool isOfSameGroup = true;  // a group of another size writes another number of shards
};

// What was seen while a save was written, and afterwards.
struct Witness {
  enum class Writer {
    Saving,     // it has some save open
    Training,   // it lives, and has none open
    Killed,     // or nobody knows how it ended
    Finished,   // it closed its files, and ended by itself or on a SIGTERM that waited for that
    Unwatched,  // the save is offered by someone who could not have seen it written
  };

  Writer writer = Writer::Killed;
  std::optional<Duration> trainedOn;    // after the save's last change
  bool isStill = false;                 // it has not changed since the scan before
  bool hasSuccessor = false;            // from the same attempt
  bool wasReported = false;             // by the script, once it had written it
  std::optional<SaveStamp> lastWhole;   // when the save at this path was last judged whole
  const Contents* whenWhole = nullptr;  // its files then, if they are known
};

struct Verdict {
  Integrity integrity = Integrity::Unknown;
  std::string flaw;  // what proves it torn or casts doubt on it; empty if it merely lacks proof
};

// `forerunners` are the last two of its series, the newest first.
Verdict judge(const Contents& save, std::span<const Forerunner> forerunners, const Witness& witness);

// Whether a folder that is named like a save holds any state. One of sample images can be called epoch_3 too.
bool holdsSavedWork(const Contents& save);

// Whether all of a save's state is in the formats that models are published in, with no optimizer's.
bool holdsOnlyWeights(const Contents& save);

// Whether a save is likelier an export, a tracker or some scores than what the script resumes from, when the same job
// also writes `other`.
bool isOutrankedBy(const Contents& save, const Contents& other);

}  // namespace trainingjob::checkpoints
