#pragma once

#include "progress/report.h"
#include "supervisor/keeper/family.h"
#include "supervisor/keeper/grace.h"
#include "supervisor/trainers.h"

namespace trainingjob {

// One pod's part in the save before a planned stop. It sends the signal once, at the moment that all pods were given.
class SaveRequest {
 public:
  explicit SaveRequest(int signal) : signal_(signal) {}

  SaveStep step() const { return step_; }
  bool isSent() const { return step_ >= SaveStep::Signalled; }
  // Returns whether that is news.
  bool schedule(Duration delay);
  // The command has ended, or has had its SIGTERM, before the moment came.
  void forgo() { step_ = SaveStep::Ended; }

  // Call it only while no save is under way. Returns whether the moment is here, and send() is due.
  bool isDue();
  void send(const Family& family);
  void noteEnds();
  Duration timeToNextLook() const;

  bool gaveAllSigterm() const;
  // Whether processes that have had their SIGTERM still run. A launcher would give them a second one.
  bool awaitsHandlers() const;
  // The grace counts from the signal, but always leaves a moment to exit after the first call of this.
  bool graceRanOut(const Grace& grace);

 private:
  int signal_;
  SaveStep step_ = SaveStep::Preparing;
  std::optional<SteadyTime> moment_;
  std::optional<SteadyTime> awaitedSince_;
  SaveHandlers handlers_;
};

}  // namespace trainingjob
