#pragma once

#include <functional>

#include "api/cause.h"
#include "objects.h"
#include "universe.h"

namespace trainingjob::simulation {

// What is true of a pod's training container, whatever the API shows.
struct Container {
  PodPointer pod;
  std::string token;
  bool running = false;
  bool ended = false;
  bool toldToStop = false;  // by its kubelet
  bool evicted = false;     // by its kubelet
  bool nodeLost = false;
  Time startedAt;
  Time cutOffUntil;  // from the controller; its kubelet is still heard
};

// Runs a task on the container's node after a random delay, unless that node has been lost by then.
template <class Task>
void later(Universe& universe, const Container& container, Duration least, Duration most, Task task) {
  universe.loop.after(universe.between(least, most), [&container, task = std::move(task)] {
    if (!container.nodeLost) task();
  });
}

// How a script ended.
struct Ending {
  int code = 0;
  std::optional<Diagnosis> error;
  bool oomKilled = false;
};

// One run of the user's command in one container. Under a supervisor, a container sees several.
struct Script {
  Container& container;
  Replica replica;
  int attempt = 0;
  int step = 0;
  std::function<void(const Ending&)> onEnd;
  std::function<void(bool isReportedByScript)> onSave = [](bool) {};

  bool running = true;
  bool toldToStop = false;
  bool writing = false;  // the save of its next step
  int acknowledgedStep = 0;
  Time startedAt;
  std::optional<Time> movedAt;  // by its output
  std::optional<Time> hungAt;
  bool filledSharedMemory = false;

  const PodObject& pod() const { return *container.pod; }
  Role role() const { return replica.role; }
};

}  // namespace trainingjob::simulation
