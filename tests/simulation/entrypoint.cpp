#include "entrypoint.h"

#include "supervisor.h"

namespace trainingjob::simulation {
namespace {

class BareScript final : public Entrypoint {
 public:
  explicit BareScript(const Surroundings& around)
      : scripts_(around.scripts),
        script_(scripts_.start(around.container, around.container.pod->id.replica, around.container.pod->firstAttempt,
                               stepOfCheckpoint(around.container.pod->resumeFrom),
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

}  // namespace

std::unique_ptr<Entrypoint> startEntrypoint(const Entrypoint::Surroundings& surroundings) {
  const PodObject& pod = *surroundings.container.pod;
  if (pod.scout) return std::make_unique<Idler>(surroundings);
  if (pod.supervised) return std::make_unique<Supervisor>(surroundings);
  return std::make_unique<BareScript>(surroundings);
}

}  // namespace trainingjob::simulation
