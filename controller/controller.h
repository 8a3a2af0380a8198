#pragma once

#include <functional>

#include "controller/node_leases.h"
#include "controller/scope.h"

namespace trainingjob {

// All that the leader does, on any loop and transport. It must live until the loop stops.
class Controller {
 public:
  // Without namespaces, it watches all.
  Controller(kube::Loop& loop, kube::Transport& transport, const std::vector<std::string>& namespaces,
             RenderSettings render, std::function<bool()> leading);

  void start();
  // Needs the right to list and watch Nodes, and their Leases.
  void watchNodes(NoticeTaints taints) {
    nodes_.heed(std::move(taints));
    nodeWatcher_.start();
    leaseWatcher_.start();
    leases_.keepChecking();
  }
  // Whether it has begun to run jobs.
  bool ready() const;
  bool writesHaveLanded() const { return client_.writesHaveLanded(); }

  void receive(const HttpRequest& request, const Respond& respond);
  std::string metrics(bool leading);

 private:
  kube::Loop& loop_;
  RenderSettings render_;
  std::function<bool()> leading_;
  ControllerMetrics metrics_;
  kube::Client client_;
  kube::Client readerClient_;  // apart, because a kubelet can be slow
  kube::EventRecorder events_;
  NodeCache nodes_;
  kube::Watcher nodeWatcher_;
  NodeLeases leases_;
  kube::Watcher leaseWatcher_;
  std::map<std::string, Scope> scopes_;  // by namespace
};

}  // namespace trainingjob
