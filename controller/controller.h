#pragma once

#include <functional>

#include "controller/job_cache.h"
#include "server/controller_metrics.h"
#include "server/http.h"

namespace trainingjob {

// All that the leader does, on any loop and transport. It must live until the loop stops.
class Controller {
 public:
  Controller(kube::Loop& loop, kube::Transport& transport, RenderSettings render, std::function<bool()> leading);

  void start();
  // Whether jobs and pods have both been listed. Before that, a pod that is missing means nothing.
  bool synced() const { return jobWatcher_.synced() && podWatcher_.synced(); }
  bool idle() const { return client_.inFlight() == 0; }

  void receive(const HttpRequest& report, const Respond& respond);
  std::string metrics(bool leading);

 private:
  void reconcile(const std::string& key);
  void checkListening();
  void keepCheckingListening();
  void reconcileAll();
  void podsChanged(const PodCache::Owner& owner);

  std::function<bool()> leading_;
  Time checkedAt_;
  ControllerMetrics metrics_;
  kube::Client client_;
  kube::WorkQueue queue_;
  kube::EventRecorder events_;
  PodCache pods_;
  LogReader logs_;
  Context context_;
  JobCache jobs_;
  kube::Watcher jobWatcher_;
  kube::Watcher podWatcher_;
};

}  // namespace trainingjob
