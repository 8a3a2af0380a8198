#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "supervisor/observer/observer.h"

namespace trainingjob {

// Keeps an observer running for one attempt, and replaces it if it dies or hangs.
class ObserverProcess {
 public:
  // Starts the first. Each one's id is added to `observers`, from which whoever reaps it must remove it.
  ObserverProcess(const SupervisorOptions& options, SharedState& shared, std::set<pid_t>& observers,
                  std::optional<Directive> startedBy, std::string chiefHost, std::string resumeFrom);
  ObserverProcess(const ObserverProcess&) = delete;
  ~ObserverProcess() { dismiss(); }

  // Becomes readable once the first observer has seen which checkpoints were there before.
  int readyDescriptor() const { return ready_.readEnd.get(); }
  int directiveDescriptor() const { return directives_.get(); }
  const Doorbell& cutOffNotice() const { return cutOffNotice_; }

  // Tells it that the shared state has changed.
  void wake() const { news_.ring(); }
  // Those that have come since the last call. It does not block.
  std::vector<Directive> takeDirectives();

  void noteReaped(pid_t pid, int waitStatus);
  // Whether it has done all that there is to do before the supervisor exits.
  bool hasFinished() const { return finished_; }
  // Checks the pulse and starts a replacement, as each is due. Returns the time until it should be called again.
  Duration tend();

 private:
  void spawn();
  void dismiss();
  void planReplacement();

  const SupervisorOptions& options_;
  SharedState& shared_;
  std::set<pid_t>& observers_;
  std::optional<Directive> startedBy_;  // the Run of this attempt, without its values
  std::string chiefHost_;
  std::string resumeFrom_;
  Doorbell news_;
  Doorbell cutOffNotice_;
  Pipe ready_;
  Descriptor directives_;
  std::string unfinishedLine_;

  pid_t pid_ = 0;  // 0 while there is none
  int spawned_ = 0;
  int deathsInARow_ = 0;
  int missedPulses_ = 0;
  bool finished_ = false;
  SteadyTime spawnedAt_;
  SteadyTime tendAt_;
};

}  // namespace trainingjob
