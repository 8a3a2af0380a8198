#include "options.h"

#include "base/json.h"
#include "objects.h"

namespace trainingjob::simulation {

// The dice are thrown one statement at a time, since the order in which arguments are evaluated is the compiler's
// choice.
Options::Options(Universe& universe, const Habits& habits) {
  Json json = Json::parse(R"({"roles": {"chief": {}}, "checkpoint": {"dir": "/saves"},
                              "template": {"spec": {"containers": [{"name": "main", "command": ["t"]}]}}})");
  const auto maybe = [&](int percent, const char* path, const Json& value) {
    const bool isSet = universe.chance(percent);
    if (isSet) json[Json::json_pointer(path)] = value;
    return isSet;
  };
  const bool isBare = maybe(habits.needsSupervisor() ? 0 : 40, "/supervise", false);
  // Most have one worker, since each pod makes a seed dearer.
  workers = universe.chance(25) ? 2 + universe.upTo(universe.chance(40) ? 3 : 0) : 1;
  if (habits.elastic) workers = universe.chance(50) ? 2 : 4;
  if (!maybe(habits.elastic ? 100 : 80, "/roles/worker/replicas", workers)) workers = 0;
  maybe(habits.elastic ? 100 : 0, "/roles/worker/sizes", {1, 2, 4});
  isSynchronous = maybe(35, "/framework", "PyTorch");
  parameterServers = maybe(isSynchronous ? 0 : 25, "/roles/ps/onFailure", "RestartReplica") ? 1 : 0;
  if (maybe(10, "/roles/evaluator/replicas", 1)) maybe(50, "/roles/evaluator/onFailure", "RestartJob");
  maybe(15, "/template/spec/containers/1/name", "proxy");
  maybe(30, "/template/spec/terminationGracePeriodSeconds", kShortGrace.count());

  const bool hasGang = maybe(habits.elastic ? 0 : 15, "/scheduling/gang", "Volcano");
  isQueued = !habits.elastic && !hasGang && universe.chance(10);
  const bool makesNewPods = maybe(habits.stormy ? 0 : 20, "/recovery/restartMode", "NewPods");
  maybe(workers > 0 && !hasGang && !makesNewPods ? 15 : 0, "/roles/worker/spares", 1);
  isQuick = maybe(20, "/recovery/stalls", "Quick");
  limitsStalls =
      maybe(habits.limitsStalls && !isBare ? 100 : 0, "/recovery/stallTimeoutSeconds", kStallTimeout.count());
  maybe(limitsStalls ? 100 : 0, "/recovery/firstStepTimeoutSeconds", kStallTimeout.count());
  limitsLostNodes = maybe(25, "/recovery/lostNodeTimeoutSeconds", kLostNodeTimeout.count());
  isPatient = maybe(30, "/recovery/maxRestartsWithoutProgress", 100);

  if (habits.existing) json["checkpoint"]["existing"] = nameOf(*habits.existing);
  maybe(habits.elastic ? 70 : 20, "/checkpoint/saveSignal", "SIGTERM");
  maybe(15, "/checkpoint/saveGraceSeconds", 20);
  maybe(40, "/completion/workerGraceSeconds", 8);
  maybe(70, "/completion/evaluatorGraceSeconds", 8);
  spec = dumpJson(json);
  spec = spec.substr(1, spec.size() - 2);
}

}  // namespace trainingjob::simulation
