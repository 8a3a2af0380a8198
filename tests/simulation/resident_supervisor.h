#pragma once

#include "entrypoint.h"
#include "report_sender.h"

namespace trainingjob::simulation {

// A supervisor that stays when its script fails, and follows the controller's directives.
class ResidentSupervisor final : public Entrypoint {
 public:
  explicit ResidentSupervisor(const Surroundings& around);

  void terminate() override;

 private:
  void start(int attempt, int resumeStep);
  void scriptEnded(const Ending& ending);
  void hear(const HttpResponse& response);
  void stop(int attempt);
  void reportStopped();
  void awaitDirective();
  void watchIdleness(const Script& last);
  void exit();

  Surroundings around_;
  ReportSender sender_;
  Script* script_ = nullptr;  // the latest
  Ending ending_;             // of that one, once it has ended
  LastWords lastWords_;
  int stoppedAttempt_ = 0;
  std::optional<Directive> directive_;  // the last one seen, without its run
  Time directedAt_;
  bool leaving_ = false;
};

}  // namespace trainingjob::simulation
