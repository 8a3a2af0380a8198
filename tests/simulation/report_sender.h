#pragma once

#include "scripts.h"

namespace trainingjob::simulation {

// A supervisor's reports: a heartbeat every few seconds, and news at once and until it is taken. One at a time.
class ReportSender {
 public:
  ReportSender(Universe& universe, Network& network, Referee& referee, Disk& disk, const Container& container)
      : universe_(universe), network_(network), referee_(referee), disk_(disk), container_(container) {}

  // Reports on this script from now on.
  void follow(Script& script);
  // Only a resident supervisor has one.
  void setProcess(ProcessReport process);
  const std::optional<ProcessReport>& process() const { return process_; }
  bool owesCheckpoint() const { return owesCheckpoint_; }
  // In the chief's pod, looks at the disk once for that attempt, and sends what it saw with the next report.
  void look(int attempt, const SaveMemory& memory);
  bool isLooking() const { return lookingFor_ > 0; }
  // A new pod that does not stand by looks before it starts its script. Returns the step that it was given.
  int lookBeforeStart(int attempt, int resumeStep);
  // The same if the directive asks for it, and after the lease if it asks for a fence.
  void lookAsDirected(const Directive& directive);
  // Of the present script's planned save.
  void setSaveStep(SaveStep step);
  std::shared_ptr<const UnreportedSaves> unreported() const;
  void stop() { stopped_ = true; }

  Network::OnAnswer onAnswer = [](const HttpResponse&) {};

 private:
  void takeLook(int attempt, const SaveMemory& memory, bool mayWrite = true);
  void sendNews();
  void sendAfter(Duration delay);
  void send();
  Vitals vitals() const;

  Universe& universe_;
  Network& network_;
  Referee& referee_;
  Disk& disk_;
  const Container& container_;
  const Script* script_ = nullptr;
  std::optional<ProcessReport> process_;
  bool owesCheckpoint_ = false;
  SaveStamp stamp_;  // of the script's last save
  std::optional<Look> look_;
  int lookingFor_ = 0;  // the attempt
  bool owesLook_ = false;
  bool isToldToLook_ = false;
  int fencedAttempt_ = 0;
  std::optional<SaveStep> saveStep_;
  bool stopped_ = false;
  int news_ = 0;  // counts them, as do the next two
  int takenNews_ = 0;
  int timer_ = 0;
  bool inFlight_ = false;
};

SharedMemoryUse sharedMemoryUseOf(const Script& script);

}  // namespace trainingjob::simulation
