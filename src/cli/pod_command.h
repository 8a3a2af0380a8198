#pragma once

#include "access/child_process.h"
#include "api/pod.h"
#include "cli/session.h"

namespace trainingjob::cli {

// A command that runs in a pod's training container, by `kubectl exec`. Its errors go to our standard error.
class PodCommand {
 public:
  // `task` ends the sentence "pod X could not".
  PodCommand(const Session& session, const Pod& pod, const std::vector<std::string>& words, const std::string& task,
             std::optional<Seconds> timeLimit = std::nullopt);

  // Both are empty at the end of its output, or throw std::runtime_error there if it has failed.
  std::string read();
  std::optional<std::string> readLine();

 private:
  void checkExit();

  kube::ChildProcess kubectl_;
  std::string failure_;
};

}  // namespace trainingjob::cli
