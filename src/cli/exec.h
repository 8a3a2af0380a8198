#pragma once

#include <optional>

#include "api/pod.h"
#include "cli/session.h"

namespace trainingjob::cli {

struct ExecOptions {
  std::optional<Role> role;
  std::optional<int> index;
  std::vector<std::string> command;  // empty for a shell
};

// The words of a `kubectl exec` that runs the command in the pod's training container, with the present attempt's
// variables, and as the arguments of `wrapper` if there is one.
std::vector<std::string> kubectlExec(const Session& session, const Pod& pod, const std::vector<std::string>& wrapper,
                                     std::vector<std::string> command);

// Becomes that command.
[[noreturn]] void execIn(const Target& target, const ExecOptions& options);

}  // namespace trainingjob::cli
