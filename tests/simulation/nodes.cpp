#include "nodes.h"

#include "api/last_words.h"

namespace trainingjob::simulation {
namespace {

const Diagnosis kBlip{Cause::Transient, "BrokenPipeError: [Errno 32] Broken pipe"};
const Diagnosis kBug{Cause::Permanent, "NameError: name 'modle' is not defined"};
const Diagnosis kLostPeer{Cause::Transient, "RuntimeError: Connection closed by peer [192.0.2.1]:4000", true};

// The others are replaced alone, and nobody misses them meanwhile.
bool inCollective(const PodObject& pod) { return pod.id.replica.role <= Role::Worker; }

}  // namespace

Nodes::Nodes(Universe& universe, ApiServer& server, ControllerHost& controller, Referee& referee)
    : universe_(universe), server_(server), controller_(controller), referee_(referee), lastStep_(universe.upTo(3)) {
  server_.onPodCreated = [this](const PodPointer& pod) { place(pod); };
  server_.onPodDeleted = [this](const PodPointer& pod) { stop(containers_.at(pod->uid)); };
}

void Nodes::later(Container& container, Duration least, Duration most, const std::function<void()>& task) {
  universe_.loop.after(universe_.between(least, most), [&container, task] {
    if (!container.nodeLost) task();
  });
}

void Nodes::place(const PodPointer& pod) {
  Container& container = containers_[pod->uid] = {.pod = pod, .step = pod->resumeStep};
  later(container, 1500ms, 2500ms, [this, &container, pod] {
    if (pod->gone) return;
    container.startedAt = universe_.loop.now();
    container.running = pod->bound = pod->started = true;
    server_.publish(*pod);
    if (pod->id.replica.role == Role::Chief) train(container);
  });
}

void Nodes::train(Container& chief) {
  later(chief, 500ms, 5s, [this, &chief] {
    if (!chief.running || chief.toldToStop) return;
    if (chief.step < lastStep_) {
      ++chief.step;
      reportCheckpoint(chief, 3);
      return train(chief);
    }
    referee_.chiefFinished(*chief.pod);
    exit(chief, 0);
    for (Container* peer : peersOf(chief)) {
      if (universe_.chance(70)) later(*peer, 0s, 3s, [this, peer] { exit(*peer, 0); });
    }
  });
}

void Nodes::reportCheckpoint(Container& chief, int tries) {
  const int step = chief.step;
  const std::string body = fmt::format(R"({{"step":{0},"checkpoint":{{"path":"/saves/{0}"}}}})", step);
  controller_.report(*chief.pod, body, [this, &chief, step](int status) {
    universe_.tell("{} reports step {}: {}", chief.pod->name, step, status);
    if (status != 200) return;
    chief.accepted = step;
    referee_.checkpointAcknowledged(*chief.pod, step);
  });
  later(chief, 1s, 1s, [this, &chief, step, tries] {
    if (chief.running && chief.step == step && chief.accepted < step && tries > 1) reportCheckpoint(chief, tries - 1);
  });
}

// On SIGTERM a script may save once more, and may exit 0 as if it had finished.
void Nodes::stop(Container& container) {
  if (container.nodeLost || std::exchange(container.toldToStop, true)) return;
  if (container.ended) return later(container, 1s, 2s, [this, &container] { finishPod(container); });
  if (container.pod->id.replica.role == Role::Chief && container.step < lastStep_ && universe_.chance(30)) {
    ++container.step;
    later(container, 0s, 0s, [this, &container] { reportCheckpoint(container, 3); });
  }
  later(container, 50ms, universe_.chance(20) ? kGrace : 1s, [this, &container] {
    if (!container.running) return;
    exit(container, universe_.chance(50) ? 0 : 143);
    disturbPeersOf(container, /*mayPassForDone=*/true);
  });
}

// A kubelet shows the exit within a second, and the pod's phase about a second after that.
void Nodes::exit(Container& container, int code, const std::optional<Diagnosis>& error) {
  if (!std::exchange(container.running, false)) return;
  container.ended = true;
  if (code == 0 && container.pod->id.replica.role == Role::Chief) referee_.chiefExitedCleanly(*container.pod);
  Termination termination{code, error ? error->message + "\n" : "", container.startedAt, universe_.loop.now()};
  if (container.pod->supervised)
    termination.message = formatTerminationMessage("", {.toldToStop = container.toldToStop, .diagnosis = error});
  later(container, 10ms, 900ms, [this, &container, termination] {
    container.pod->termination = termination;
    server_.publish(*container.pod);
    if (!container.pod->sidecar || container.toldToStop)
      later(container, 200ms, 1500ms, [this, &container] { finishPod(container); });
  });
}

void Nodes::finishPod(Container& container) {
  const PodPointer& pod = container.pod;
  if (!std::exchange(pod->terminal, true)) {
    pod->evictedByKubelet = container.evicted;
    if (container.evicted) pod->disruptedAt = universe_.loop.now();
    server_.publish(*pod);
  }
  if (pod->deletedAt) later(container, 1ms, 500ms, [this, pod] { server_.deletePod(pod); });
}

std::vector<Nodes::Container*> Nodes::peersOf(const Container& container) {
  std::vector<Container*> peers;
  for (auto& [uid, other] : containers_) {
    if (other.running && other.pod->jobUid == container.pod->jobUid &&
        other.pod->id.attempt == container.pod->id.attempt && &other != &container)
      peers.push_back(&other);
  }
  return peers;
}

// A peer fails too, or swallows the error and exits 0, or notices nothing.
void Nodes::disturbPeersOf(const Container& ended, bool mayPassForDone) {
  if (!inCollective(*ended.pod)) return;
  for (Container* peer : peersOf(ended)) {
    if (!inCollective(*peer->pod) || universe_.chance(30)) continue;
    const bool swallows = mayPassForDone && universe_.chance(40);
    later(*peer, 1s, universe_.chance(20) ? 30s : 2s, [this, peer, swallows] {
      if (!peer->running) return;
      referee_.harmed(*peer->pod);
      swallows ? exit(*peer, 0) : exit(*peer, 1, kLostPeer);
    });
  }
}

void Nodes::loseNode(Container& container) {
  container.nodeLost = true;
  referee_.nodeLost(*container.pod);
  disturbPeersOf(container, /*mayPassForDone=*/false);
  universe_.loop.after(15s, [this, pod = container.pod] {
    if (!pod->termination) pod->unreachableAt = universe_.loop.now();
    server_.publish(*pod);
    universe_.loop.after(30s, [this, pod] { server_.deletePod(pod); });
  });
}

void Nodes::harm(const PodPointer& pod) {
  Container& container = containers_.at(pod->uid);
  referee_.harmed(*pod);
  const int kind = container.running && !container.nodeLost ? universe_.upTo(11) : 0;
  if (kind < 2) {
    universe_.tell("someone deletes {}", pod->name);
    server_.deletePod(pod);
  } else if (kind < 4) {
    universe_.tell("a drain evicts {}", pod->name);
    pod->disruptedAt = universe_.loop.now();
    server_.publish(*pod);
    server_.deletePod(pod);
  } else if (kind < 6) {
    universe_.tell("its kubelet evicts {}", pod->name);
    container.evicted = true;
    stop(container);
  } else if (kind < 7) {
    universe_.tell("the node of {} is lost", pod->name);
    loseNode(container);
  } else {
    const bool bug = kind == 7;
    universe_.tell("{} meets a {}", pod->name, bug ? "bug" : "blip");
    if (bug) referee_.metBug(*pod);
    exit(container, 1, bug ? kBug : kBlip);
    disturbPeersOf(container, /*mayPassForDone=*/true);
  }
}

}  // namespace trainingjob::simulation
