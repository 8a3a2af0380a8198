#include "nodes.h"

namespace trainingjob::simulation {

Nodes::Nodes(Universe& universe, const Habits& habits, ApiServer& server, Network& network, Scripts& scripts,
             Queue& queue, Referee& referee)
    : universe_(universe),
      habits_(habits),
      server_(server),
      network_(network),
      scripts_(scripts),
      queue_(queue),
      referee_(referee) {
  server_.onPodCreated = [this](const PodPointer& pod) { place(pod); };
  server_.onPodDeleted = [this](const PodPointer& pod) { stop(containerOf(*pod)); };
}

void Nodes::place(const PodPointer& pod) {
  Container& container = containers_[pod->uid] = {.pod = pod, .token = tokenOf(*pod)};
  if (habits_.neverReachesController) container.cutOffUntil = Time::max();
  schedule(container);
}

void Nodes::setRoomForWorkers(int workers) {
  universe_.tell("there is room for {} workers", workers);
  roomForWorkers_ = workers;
}

bool Nodes::hasRoomFor(const PodObject& pod) const {
  const auto takesRoom = [](const auto& entry) {
    const PodObject& other = *entry.second.pod;
    return other.id.replica.role == Role::Worker && other.started && other.holdsCompute() && !entry.second.nodeLost;
  };
  return pod.id.replica.role != Role::Worker || std::ranges::count_if(containers_, takesRoom) < roomForWorkers_;
}

void Nodes::schedule(Container& container) {
  later(universe_, container, 1500ms, 2500ms, [this, &container, pod = container.pod] {
    if (pod->gone) return;
    if (pod->isGated && !queue_.admits(*pod)) return schedule(container);
    pod->isGated = false;
    if (!hasRoomFor(*pod)) {
      if (!std::exchange(pod->unschedulable, true)) server_.publish(*pod);
      referee_.foundNoRoom(*pod);
      return schedule(container);
    }
    pod->unschedulable = false;
    pod->node = chooseNode(*pod);
    container.startedAt = universe_.loop.now();
    if (const std::string refusal =
            pod->guardsAgainst ? scripts_.disk().refusalOfSavesFromBefore(*pod->guardsAgainst) : "";
        !refusal.empty()) {
      container.ended = pod->guardFailed = true;
      pod->termination = {kFoundExistingSaves, refusal, "Error", container.startedAt, container.startedAt};
      referee_.podHarmed(*pod);
      return finishPod(container);
    }
    container.running = pod->started = true;
    server_.publish(*pod);
    const auto onExit = [this, &container](int code, const std::string& message) { exit(container, {code, message}); };
    entrypoints_[pod->uid] =
        startEntrypoint({universe_, network_, scripts_, referee_, scripts_.disk(), container, onExit});
  });
}

// There is always another node.
std::string Nodes::chooseNode(const PodObject& pod) {
  for (int number = universe_.upTo(habits_.nodes - 1);; ++number) {
    std::string node = fmt::format("node-{}", number);
    if (!lostNodes_.contains(node) && !pod.avoidedNodes.contains(node)) return node;
  }
}

void Nodes::stop(Container& container) {
  if (container.nodeLost || std::exchange(container.toldToStop, true)) return;
  if (container.ended) return later(universe_, container, 1s, 2s, [this, &container] { finishPod(container); });
  const Seconds grace = container.pod->deletedAt ? container.pod->deletionGrace : container.pod->grace;
  later(universe_, container, grace, grace, [this, &container] {
    exit(container, {.code = 137});
    if (Script* script = scripts_.runningIn(container)) scripts_.kill(*script);
  });
  entrypoints_.at(container.pod->uid)->terminate();
}

void Nodes::killWhole(Script& script) {
  referee_.podHarmed(script.pod());
  exit(script.container, {.code = 137, .reason = "OOMKilled"});
  scripts_.crash(script, {.code = 137, .oomKilled = true});
}

// A kubelet shows the exit within a second, and the pod's phase about a second after that.
void Nodes::exit(Container& container, Termination termination) {
  if (!std::exchange(container.running, false)) return;
  container.ended = true;
  termination.startedAt = container.startedAt;
  termination.time = universe_.loop.now();
  later(universe_, container, 10ms, 900ms, [this, &container, termination] {
    container.pod->termination = termination;
    server_.publish(*container.pod);
    if (!container.pod->sidecar || container.toldToStop)
      later(universe_, container, 200ms, 1500ms, [this, &container] { finishPod(container); });
  });
}

void Nodes::finishPod(Container& container) {
  const PodPointer& pod = container.pod;
  if (!std::exchange(pod->terminal, true)) {
    pod->evictedByKubelet = container.evicted;
    if (container.evicted) pod->disruptedAt = universe_.loop.now();
    server_.publish(*pod);
  }
  if (pod->deletedAt) later(universe_, container, 1ms, 500ms, [this, pod] { server_.deletePod(pod); });
}

void Nodes::loseNode(const std::string& node) {
  lostNodes_.insert(node);
  for (auto& [uid, container] : containers_) {
    if (container.pod->node != node || container.pod->gone) continue;
    container.nodeLost = true;
    referee_.nodeLost(*container.pod);
    if (const Script* script = scripts_.runningIn(container)) scripts_.disturbPeersOf(*script);
    universe_.loop.after(15s, [this, pod = container.pod] {
      if (!pod->termination) pod->unreachableAt = universe_.loop.now();
      server_.publish(*pod);
      universe_.loop.after(habits_.evictsFromLostNodesAfter, [this, pod] { server_.deletePod(pod); });
    });
  }
}

}  // namespace trainingjob::simulation
