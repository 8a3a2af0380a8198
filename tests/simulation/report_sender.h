#pragma once

#include "checkpoints/choice.h"
#include "scripts.h"

namespace trainingjob::simulation {

// A supervisor's reports: a heartbeat every few seconds, and news at once and until it is taken. One at a time.
class ReportSender {
 public:
  ReportSender(Universe& universe, Network& network, Referee& referee, Disk& disk, const Container& container)
      : universe_(universe), network_(network), referee_(referee), disk_(disk), container_(container) {}

  // Reports on this script from now on.
  void follow(Script& script);
  void setProcess(ProcessReport process);
  const std::optional<ProcessReport>& process() const { return process_; }
  bool owesCheckpoint() const { return owesCheckpoint_; }
  // In the chief's pod, scans the disk once for that attempt, and sends what it saw with the next report.
  void scan(int attempt, const SaveMemory& memory);
  bool isScanning() const { return scanningFor_ > 0; }
  // The same, for a new pod that does not stand by, and so starts its script only afterwards.
  void scanAtOnce(int attempt, const SaveMemory& memory);
  bool hasFoundEarlierRun() const { return scanResult_ && showsEarlierRun(*scanResult_); }
  // The same if the directive asks for it, and after the lease if it asks for a fence.
  void scanAsDirected(const Directive& directive);
  // Of the present script's planned save.
  void setSaveStep(SaveStep step);
  std::shared_ptr<const UnreportedSaves> unreported() const;

  Network::OnAnswer onAnswer = [](const HttpResponse&) {};

 private:
  void takeScan(int attempt, const SaveMemory& memory, bool mayWrite = true);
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
  std::optional<ScanResult> scanResult_;
  int scanningFor_ = 0;  // the attempt
  bool owesScan_ = false;
  bool isToldToScan_ = false;
  int fencedAttempt_ = 0;
  std::optional<SaveStep> saveStep_;
  int news_ = 0;  // counts them, as do the next two
  int takenNews_ = 0;
  int timer_ = 0;
  bool inFlight_ = false;
};

SharedMemoryUse sharedMemoryUseOf(const Script& script);

}  // namespace trainingjob::simulation
