#pragma once

#include "api/cause.h"
#include "controller_host.h"

namespace trainingjob::simulation {

// The scheduler, the kubelets and the training scripts. The chief saves at every step, and finishes at the last.
class Nodes {
 public:
  Nodes(Universe& universe, ApiServer& server, ControllerHost& controller, Referee& referee);

  // Does one of the things that go wrong with a pod.
  void harm(const PodPointer& pod);

 private:
  // What is true of a pod's container, whatever the API shows.
  struct Container {
    PodPointer pod;
    bool running = false;
    bool ended = false;
    bool toldToStop = false;
    bool evicted = false;  // by its kubelet
    bool nodeLost = false;
    Time startedAt;
    int step = 0;
    int accepted = 0;  // the last step whose checkpoint was acknowledged
  };

  // Runs on the container's node, unless that has been lost by then.
  void later(Container& container, Duration least, Duration most, const std::function<void()>& task);
  void place(const PodPointer& pod);
  void train(Container& chief);
  void reportCheckpoint(Container& chief, int tries);
  void stop(Container& container);
  void exit(Container& container, int code, const std::optional<Diagnosis>& error = std::nullopt);
  void finishPod(Container& container);
  void loseNode(Container& container);
  void disturbPeersOf(const Container& ended, bool mayPassForDone);
  std::vector<Container*> peersOf(const Container& container);

  Universe& universe_;
  ApiServer& server_;
  ControllerHost& controller_;
  Referee& referee_;
  int lastStep_;
  std::map<std::string, Container> containers_;  // by the pod's UID
};

}  // namespace trainingjob::simulation
