#include "entrypoint.h"

#include "report_sender.h"
#include "resident_supervisor.h"
#include "standing_by.h"

namespace trainingjob::simulation {
namespace {

class BareScript final : public Entrypoint {
 public:
  explicit BareScript(const Surroundings& around)
      : scripts_(around.scripts),
        script_(scripts_.start(around.container, around.container.pod->firstAttempt, around.container.pod->resumeStep,
                               [exit = around.exit](const Ending& ending) {
                                 exit(ending.code, ending.error ? ending.error->message + "\n" : "");
                               })) {}

  void terminate() override { scripts_.terminate(script_); }

 private:
  Scripts& scripts_;
  Script& script_;
};

class Idler final : public Entrypoint {
 public:
  explicit Idler(const Surroundings& around) : around_(around) {}
  void terminate() override { around_.exit(0, ""); }

 private:
  Surroundings around_;
};

// It exits with its script.
class PlainSupervisor final : public Entrypoint {
 public:
  PlainSupervisor(const Surroundings& around, int attempt, int resumeStep)
      : around_(around),
        sender_(around.universe, around.network, around.referee, around.disk, around.container),
        script_(around.scripts.start(around.container, attempt, sender_.lookBeforeStart(attempt, resumeStep),
                                     [this](const Ending& ending) { exit(ending); })) {
    sender_.follow(script_);
  }

  void terminate() override { around_.scripts.terminate(script_); }

 private:
  void exit(const Ending& ending) {
    const std::string message = formatTerminationMessage("", {.toldToStop = script_.toldToStop,
                                                              .sharedMemory = sharedMemoryUseOf(script_),
                                                              .diagnosis = ending.error,
                                                              .unreported = sender_.unreported()});
    if (!sender_.owesCheckpoint()) return around_.exit(ending.code, message);
    later(around_.universe, around_.container, 0s, 2s, [this, ending, message] { around_.exit(ending.code, message); });
  }

  Surroundings around_;
  ReportSender sender_;
  Script& script_;
};

}  // namespace

std::unique_ptr<Entrypoint> startEntrypoint(const Entrypoint::Surroundings& surroundings) {
  const PodObject& pod = *surroundings.container.pod;
  if (pod.scout) return std::make_unique<Idler>(surroundings);
  if (pod.standsBy) return std::make_unique<StandingBy>(surroundings);
  if (pod.supervised) return startSupervisor(surroundings, pod.firstAttempt, pod.resumeStep);
  return std::make_unique<BareScript>(surroundings);
}

std::unique_ptr<Entrypoint> startSupervisor(const Entrypoint::Surroundings& surroundings, int attempt, int resumeStep) {
  if (surroundings.container.pod->resident)
    return std::make_unique<ResidentSupervisor>(surroundings, attempt, resumeStep);
  return std::make_unique<PlainSupervisor>(surroundings, attempt, resumeStep);
}

}  // namespace trainingjob::simulation
