#pragma once

#include "api_server.h"

namespace trainingjob::simulation {

// Kueue, as far as it admits a group of pods once all exist, and evicts one as a whole. It sets no finalizers.
class Queue {
 public:
  Queue(Universe& universe, ApiServer& server, Referee& referee)
      : universe_(universe), server_(server), referee_(referee) {}

  // Returns whether the gated pod may now be placed. Call it repeatedly.
  bool admits(const PodObject& pod);
  void evictGroupOf(const PodObject& pod);

 private:
  Universe& universe_;
  ApiServer& server_;
  Referee& referee_;
  std::set<std::string> admitted_;
};

}  // namespace trainingjob::simulation
