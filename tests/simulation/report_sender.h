#pragma once

#include "scripts.h"

namespace trainingjob::simulation {

// A supervisor's reports: a heartbeat every few seconds, and news at once and until it is taken. One at a time.
class ReportSender {
 public:
  ReportSender(Universe& universe, Network& network, Referee& referee, const Container& container)
      : universe_(universe), network_(network), referee_(referee), container_(container) {}

  // Reports on this script from now on.
  void follow(Script& script);
  // Only a resident supervisor has one.
  void setProcess(ProcessReport process);
  const std::optional<ProcessReport>& process() const { return process_; }
  bool owesCheckpoint() const { return owesCheckpoint_; }

  Network::OnAnswer onAnswer = [](const HttpResponse&) {};

 private:
  void sendNews();
  void sendAfter(Duration delay);
  void send();
  Vitals vitals() const;

  Universe& universe_;
  Network& network_;
  Referee& referee_;
  const Container& container_;
  const Script* script_ = nullptr;
  std::optional<ProcessReport> process_;
  bool owesCheckpoint_ = false;
  int news_ = 0;  // counts them, as do the next two
  int takenNews_ = 0;
  int timer_ = 0;
  bool inFlight_ = false;
};

SharedMemoryUse sharedMemoryUseOf(const Script& script);

}  // namespace trainingjob::simulation
