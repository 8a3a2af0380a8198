#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/descriptor.h"

// A process that is started in the container from outside gets the variables of the pod's first attempt. So the keeper
// shows it the present ones. They are in memory, since the container may have no folder that can be written.
namespace trainingjob {

class PresentVariables {
 public:
  PresentVariables();
  void show(const std::map<std::string, std::string>& variables) const;

 private:
  Descriptor file_;
};

// Returns once the container's keeper shows its variables, which is after the pod's setup.
std::map<std::string, std::string> awaitPresentVariables();

[[noreturn]] void executeWithPresentVariables(std::vector<std::string> words);

}  // namespace trainingjob
