#pragma once

#include "base/json.h"
#include "lifecycle/policy/directives.h"
#include "support/world.h"

namespace trainingjob {

// Three workers with supervisors, which have trained and saved.
struct TrainedWorld : World {
  explicit TrainedWorld(const std::string& specPatch = "{}", const std::string& queue = "")
      : World(patched(specPatch)) {
    job.kueueQueue = job.status.records.attempt.pods.kueueQueue = queue;
    startAll();
    obey();
    train();
  }

  static std::string patched(const std::string& specPatch) {
    Json spec = Json::parse(R"({"roles": {"worker": {"replicas": 3}},
      "template": {"spec": {"containers": [{"name": "main", "image": "i", "command": ["train"]}]}}})");
    spec.merge_patch(Json::parse(specPatch));
    return dumpJson(spec);
  }

  void train() {
    for (int saves = 0; saves < 2; ++saves) report("worker-0", checkpointAt(step += 10));
  }
  void restartAfter(const std::string& replica, Cause cause = Cause::Unknown) {
    failInPlace(replica, {cause, "it broke"});
    obey();
    obey();  // A pod that the restart does not keep is told to exit.
    finishDeletions();
  }
  // For each replica, the attempt that made its pod.
  std::string origins() const {
    std::string text;
    for (const auto& [role, spec] : job.spec.roles) {
      for (int index = 0; index < spec.replicas; ++index)
        text += std::to_string(currentPodOf(status(), {role, index}).attempt);
    }
    return text;
  }
  Directive directiveOf(const std::string& replica) { return directiveFor(job, pod(replica).id); }

  int step = 0;
};

}  // namespace trainingjob
