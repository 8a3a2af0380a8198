#include "run.h"

#include <algorithm>

#include "mishaps.h"

namespace trainingjob::simulation {
namespace {

constexpr Duration kLongestSettling = 90min;

class Story {
 public:
  Story(std::uint64_t seed, Tally& tally) : universe_(seed), referee_(universe_, habits_, disk_, tally) {}

  void run() {
    if (habits_.elastic && universe_.chance(50)) nodes_.setRoomForWorkers(1 + universe_.upTo(2));
    applyJob();
    // Before its pods have started, little can happen to a job.
    if (habits_.stormy || universe_.chance(40)) universe_.loop.run(universe_.chance(30) ? 6s : 2s);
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
    const Options options(universe_, habits_);
    universe_.tell("the user applies {}{}", options.spec, options.isQueued ? " in a queue" : "");
    server_.createJob(options);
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
  Queue queue_{universe_, server_, referee_};
  Nodes nodes_{universe_, habits_, server_, network_, scripts_, queue_, referee_};
  Mishaps mishaps_{universe_, habits_, server_, nodes_, scripts_, queue_, referee_};
};

}  // namespace

void run(std::uint64_t seed, Tally& tally) { Story(seed, tally).run(); }

}  // namespace trainingjob::simulation
