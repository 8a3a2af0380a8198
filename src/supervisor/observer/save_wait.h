#pragma once

#include <set>
#include <string>

#include "supervisor/observer/checkpoint_scanner.h"

namespace trainingjob {

// Decides how long a stop waits for a save that is being written: while it grows, and for the save's grace at most.
// It touches no file of the storage, and so never blocks.
class SaveWait {
 public:
  enum class State { NotAsked, Unsure, Saving, Done, CutShort };

  SaveWait(Duration grace, CheckpointScanner& scanner) : grace_(grace), scanner_(scanner) {}

  // A stop is coming. Only a save that is under way in that folder now is waited for.
  void begin(std::string directory);
  // Call it often while the state is Unsure or Saving.
  State update(Time lastStep);
  // Whether a save is being written now, such as one that the stop's signal has begun. Call it often after begin().
  bool seesSave();

 private:
  State evaluate(Time lastStep);

  std::string directory_;
  Duration grace_;
  CheckpointScanner& scanner_;
  State state_ = State::NotAsked;
  std::optional<SteadyTime> firstAskedAt_;
  SteadyTime askedAt_;
  SteadyTime grewAt_;
  Time grewMuchAt_;
  std::int64_t bytesThen_ = 0;
  std::int64_t positions_ = 0;
  bool filesWereClosed_ = false;
  std::set<std::string> leftOpen_;  // when the stop went ahead, so they are no part of a later save
  SteadyTime sawFileAt_;
  SteadyTime askedProcessesAt_;
};

}  // namespace trainingjob
