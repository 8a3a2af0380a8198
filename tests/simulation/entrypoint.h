#pragma once

#include "api/exit_report.h"
#include "scripts.h"

namespace trainingjob::simulation {

// The first process of a container: the script itself, or a supervisor. It starts as it is made.
class Entrypoint {
 public:
  struct Surroundings {
    Universe& universe;
    Network& network;
    Scripts& scripts;
    Referee& referee;
    Disk& disk;
    Container& container;
    // Ends the container. Only the first call counts.
    std::function<void(int code, const std::string& terminationMessage)> exit;
  };

  virtual ~Entrypoint() = default;
  // The kubelet's SIGTERM.
  virtual void terminate() = 0;
};

// Of the kind that the pod asks for.
std::unique_ptr<Entrypoint> startEntrypoint(const Entrypoint::Surroundings& surroundings);

}  // namespace trainingjob::simulation
