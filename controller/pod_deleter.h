#pragma once

#include <deque>
#include <memory>
#include <set>

#include "controller/context.h"
#include "kube/slow_start.h"

namespace trainingjob {

// Deletes one job's pods in parallel, each once and only by its UID.
class PodDeleter : public std::enable_shared_from_this<PodDeleter> {
 public:
  PodDeleter(Context& context, PodKind kind) : context_(context), kind_(kind) {}

  // Replaces what was waiting to be deleted.
  void want(std::shared_ptr<const Job> job, const std::vector<Deletion>& deletions);

 private:
  using Key = std::pair<std::string, bool>;  // the pod's UID, and whether it is given up

  void sendMore();
  void send(const Pod& pod, bool giveUp);
  void finish(const Key& key, const kube::Response& response);

  Context& context_;
  PodKind kind_;
  std::shared_ptr<const Job> job_;
  std::deque<Deletion> waiting_;
  std::set<Key> sent_;  // until the watch has shown the deletion
  kube::SlowStart pace_;
};

}  // namespace trainingjob
