#pragma once

#include <deque>
#include <set>

#include "disk.h"
#include "network.h"
#include "protocol/report.h"

namespace trainingjob::simulation {

inline const Diagnosis kBlip{Cause::Transient, "BrokenPipeError: [Errno 32] Broken pipe"};

// The training scripts. The chief saves at every step, and finishes at the last.
class Scripts {
 public:
  Scripts(Universe& universe, const Habits& habits, Network& network, Disk& disk, Referee& referee)
      : universe_(universe), habits_(habits), network_(network), disk_(disk), referee_(referee) {}

  // The script lives as long as this object.
  Script& start(Container& container, Replica replica, int attempt, int resumeStep,
                std::function<void(const Ending&)> onEnd);
  // SIGTERM.
  void terminate(Script& script);
  void kill(Script& script);
  void crash(Script& script, const Ending& ending);
  // The script's collective stands still from now on.
  void hang(Script& culprit);
  // Every script on the node fails, now and whenever one starts there.
  void breakNode(const std::string& node);
  // Its peers fail too, or swallow the error and exit 0, or notice nothing.
  void disturbPeersOf(const Script& ended);

  Disk& disk() { return disk_; }
  // Null when none runs there.
  Script* runningIn(const Container& container);

 private:
  void train(Script& chief, Duration waited = 0s);
  bool groupIsWhole(const Script& chief);
  void save(Script& chief, Duration longest, std::function<void()> then);
  void reportCheckpoint(Script& chief, int tries);
  void failOnBrokenNode(Script& script);
  void timeOutCollective(const Script& culprit);
  void end(Script& script, const Ending& ending);
  bool prints(const Script& script) const;
  // Those that run in the same attempt, itself included.
  std::vector<Script*> groupOf(const Script& script);

  Universe& universe_;
  const Habits& habits_;
  Network& network_;
  Disk& disk_;
  Referee& referee_;
  std::deque<Script> scripts_;
  std::set<std::string> brokenNodes_;
};

// A report of the script's step, which is also its newest checkpoint.
Report checkpointReport(const Script& script, const Disk& disk);

}  // namespace trainingjob::simulation
