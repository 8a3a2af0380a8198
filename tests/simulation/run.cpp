#include "run.h"

#include <algorithm>

#include "mishaps.h"

namespace trainingjob::simulation {
namespace {

constexpr Duration kLongestSettling = 30min;

std::string randomSpec(Universe& universe, const Habits& habits) {
  std::string roles = R"("chief":{})";
  // Most have one worker, since each pod makes a seed dearer.
  const int workers = universe.chance(25) ? 2 + universe.upTo(universe.chance(40) ? 3 : 0) : 1;
  if (habits.elastic) {
    roles += fmt::format(R"(,"worker":{{"replicas":{},"sizes":[1,2,4]}})", universe.chance(50) ? 2 : 4);
  } else if (universe.chance(80)) {
    roles += fmt::format(R"(,"worker":{{"replicas":{}}})", workers);
  }
  if (universe.chance(20)) roles += R"(,"ps":{"onFailure":"RestartReplica"})";
  if (universe.chance(10))
    roles += universe.chance(50) ? R"(,"evaluator":{})" : R"(,"evaluator":{"onFailure":"RestartJob"})";
  // One at a time, since the order in which arguments are evaluated is the compiler's choice.
  const bool sidecar = universe.chance(15);
  const bool supervised = habits.needsSupervisor() || universe.chance(30);
  const bool gang = universe.chance(15) && !habits.elastic;
  const int grace = universe.chance(50) ? 8 : 0;
  std::string recovery;
  // With no supervisor, this has to fall back to new pods.
  if (habits.stormy || universe.chance(supervised ? 50 : 10)) recovery += R"(,"restartMode":"InPlace")";
  if (supervised && habits.limitsStalls)
    recovery += fmt::format(R"(,"stallTimeoutSeconds":{0},"firstStepTimeoutSeconds":{0})", kStallTimeout.count());
  const std::string existing = habits.existing ? fmt::format(R"("existing":"{}",)", nameOf(*habits.existing)) : "";
  return fmt::format(R"("roles":{{{}}},"template":{{"spec":{{"containers":[{{"name":"main","command":["t"]}}{}]}}}},)"
                     R"("supervise":{},"scheduling":{{"gang":"{}"}},"checkpoint":{{"dir":"/saves",{})"
                     R"("saveSignal":"SIGTERM"}},)"
                     R"("completion":{{"workerGraceSeconds":{},"evaluatorGraceSeconds":8}},)"
                     R"("recovery":{{"maxRestartsWithoutProgress":100,"lostNodeTimeoutSeconds":{}{}}})",
                     roles, sidecar ? R"(,{"name":"proxy"})" : "", supervised, gang ? "Volcano" : "None", existing,
                     grace, kLostNodeTimeout.count(), recovery);
}

class Story {
 public:
  Story(std::uint64_t seed, Tally& tally) : universe_(seed), referee_(universe_, habits_, disk_, tally) {}

  void run() {
    if (habits_.elastic && universe_.chance(50)) nodes_.setRoomForWorkers(1 + universe_.upTo(2));
    applyJob();
    // Before its pods have started, little can happen to a job.
    if (habits_.stormy || universe_.chance(40)) universe_.loop.run(2s);
    for (int events = universe_.upTo(5) + (habits_.stormy ? 3 : 0); events > 0; --events) {
      universe_.loop.run(universe_.between(0s, universe_.chance(30) ? 300ms : 6s));
      meddle();
      if (habits_.elastic) changeSize();
    }
    universe_.loop.run(universe_.between(0s, habits_.diesInSaves ? 60s : 20s));

    universe_.tell("the faults stop");
    universe_.calm = true;
    // An elastic job must also finish in the room that it is left with.
    if (habits_.elastic && universe_.chance(50)) nodes_.setRoomForWorkers(4);
    if (server_.job() && server_.job()->suspend && universe_.chance(70)) server_.suspendJob(false);
    const Time deadline = universe_.loop.now() + kLongestSettling;
    // What was delayed can still unsettle it.
    for (int quiet = 0; quiet < 20; quiet = settled() ? quiet + 1 : 0) {
      Referee::require(universe_.loop.now() < deadline, "the job never settles, or still holds compute");
      universe_.loop.run(1s);
    }

    referee_.allSettled();
    for (const auto& [name, pod] : std::map(server_.pods())) server_.deletePod(pod);
    if (universe_.chance(50)) controller_.crash();
    universe_.loop.run(25s);
  }

 private:
  void applyJob() {
    const std::string spec = randomSpec(universe_, habits_);
    universe_.tell("the user applies {}", spec);
    server_.createJob(spec);
  }

  void meddle() {
    const int kind = universe_.upTo(habits_.stormy ? 24 : 9);
    if (!server_.job()) return applyJob();
    if (server_.job()->suspend || kind == 0) return server_.suspendJob(!server_.job()->suspend);
    if (kind % 10 == 1) return controller_.crash();
    if (kind == 2) {
      server_.deleteJob();
      if (universe_.chance(70)) applyJob();
    } else if (const auto& pods = server_.pods(); !pods.empty()) {
      mishaps_.strike(PodPointer(std::next(pods.begin(), universe_.upTo(static_cast<int>(pods.size()) - 1))->second));
    }
  }

  void changeSize() {
    if (server_.job() && universe_.chance(30)) return server_.scaleJob(1 << universe_.upTo(2));
    nodes_.setRoomForWorkers(1 + universe_.upTo(3));
    if (universe_.chance(50)) universe_.loop.run(universe_.between(55s, 80s));
  }

  bool settled() const {
    const auto& job = server_.job();
    const bool resting = !job || job->view.finished() || (job->suspend && job->view.phase == "Suspended");
    return resting && !server_.hasPodGroup() && std::ranges::none_of(server_.pods(), [&](const auto& entry) {
             const PodObject& pod = *entry.second;
             // A deleted job's pods are Kubernetes' to remove, which for a lost node it does along with the node.
             const bool abandoned = pod.deletedAt && (!job || job->uid != pod.jobUid) && referee_.onLostNode(pod);
             return pod.holdsCompute() && !abandoned;
           });
  }

  Universe universe_;
  Habits habits_{universe_};
  Disk disk_{universe_, habits_};
  Referee referee_;
  ApiServer server_{universe_, referee_};
  ControllerHost controller_{universe_, server_, referee_};
  Network network_{universe_, controller_};
  Scripts scripts_{universe_, habits_, network_, disk_, referee_};
  Nodes nodes_{universe_, habits_, server_, network_, scripts_, referee_};
  Mishaps mishaps_{universe_, habits_, server_, nodes_, scripts_, referee_};
};

}  // namespace

void run(std::uint64_t seed, Tally& tally) { Story(seed, tally).run(); }

}  // namespace trainingjob::simulation
