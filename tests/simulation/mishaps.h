#pragma once

#include "nodes.h"

namespace trainingjob::simulation {

// All that can go wrong with one pod.
class Mishaps {
 public:
  Mishaps(Universe& universe, const Habits& habits, ApiServer& server, Nodes& nodes, Scripts& scripts, Queue& queue,
          Referee& referee)
      : universe_(universe),
        habits_(habits),
        server_(server),
        nodes_(nodes),
        scripts_(scripts),
        queue_(queue),
        referee_(referee) {}

  // Picks one that is possible for this pod.
  void strike(const PodPointer& pod);

 private:
  void takeAway(Container& container);
  void cutOff(Container& container);
  void breakScript(Script& script);

  Universe& universe_;
  const Habits& habits_;
  ApiServer& server_;
  Nodes& nodes_;
  Scripts& scripts_;
  Queue& queue_;
  Referee& referee_;
};

}  // namespace trainingjob::simulation
