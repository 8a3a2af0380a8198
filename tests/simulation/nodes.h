#pragma once

#include "entrypoint.h"
#include "queue.h"

namespace trainingjob::simulation {

// The scheduler and the kubelets.
class Nodes {
 public:
  Nodes(Universe& universe, const Habits& habits, ApiServer& server, Network& network, Scripts& scripts, Queue& queue,
        Referee& referee);

  Container& containerOf(const PodObject& pod) { return containers_.at(pod.uid); }
  // The kubelet's SIGTERM, and its SIGKILL once the grace is over.
  void stop(Container& container);
  // For want of memory, with its supervisor, which therefore says nothing.
  void killWhole(Script& script);
  // Workers that have a node keep it.
  void setRoomForWorkers(int workers);
  // It loses power: nothing on it runs or is heard from again.
  void loseNode(const std::string& node);

 private:
  void place(const PodPointer& pod);
  void schedule(Container& container);
  bool hasRoomFor(const PodObject& pod) const;
  std::string chooseNode(const PodObject& pod);
  void exit(Container& container, Termination termination);
  void finishPod(Container& container);

  Universe& universe_;
  const Habits& habits_;
  ApiServer& server_;
  Network& network_;
  Scripts& scripts_;
  Queue& queue_;
  Referee& referee_;
  std::map<std::string, Container> containers_;                     // by the pod's UID
  std::map<std::string, std::unique_ptr<Entrypoint>> entrypoints_;  // the same
  std::set<std::string> lostNodes_;
  int roomForWorkers_ = 1000;
};

}  // namespace trainingjob::simulation
