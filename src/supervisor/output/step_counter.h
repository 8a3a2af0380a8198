#pragma once

#include <cstdint>
#include <optional>

#include "supervisor/output/reading.h"

namespace trainingjob::output {

struct Tick {
  Count count;
  std::optional<Count> epoch;    // counted from 0
  std::optional<Count> heading;  // the last "Epoch 1/3" on a line of its own, counted from 0
  bool reopened = false;         // the counter is known to have started again
};

// Turns one counter, which may start again each epoch, into the step of training as a whole.
class StepCounter {
 public:
  // Returns whether training advanced.
  bool update(const Tick& tick);

  bool started() const { return started_; }
  // As last shown.
  Count count() const { return count_; }
  std::optional<std::int64_t> epoch() const { return epoch_; }
  Count overall() const;
  // False in the first epoch of a resumed run that counts each epoch from its start, and shows no length.
  bool knowsOverall() const { return epochsMissed_ == 0 || !beganItsEpoch_; }

 private:
  enum class Span { WholeRun, OneEpoch };

  void start(const Tick& tick);
  void restart(std::int64_t rounds);

  Count count_;
  std::int64_t earlierSteps_ = 0;
  std::optional<std::int64_t> epoch_;
  std::int64_t epochsLeft_ = 0;    // with this one; 0 when it is not known
  std::int64_t epochsMissed_ = 0;  // before the first line, while their length is not known
  bool beganItsEpoch_ = false;
  std::optional<std::int64_t> firstCount_;  // until the second
  Span span_ = Span::WholeRun;
  bool started_ = false;
  bool hasRestarted_ = false;
};

}  // namespace trainingjob::output
