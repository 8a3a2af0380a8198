#include "cli/exec.h"

#include <unistd.h>

#include "access/child_process.h"
#include "cli/job_client.h"
#include "cli/screen.h"

namespace trainingjob::cli {

std::vector<std::string> kubectlExec(const Session& session, const Pod& pod, const std::vector<std::string>& wrapper,
                                     std::vector<std::string> command) {
  std::vector<std::string> words = session.kubectl("exec");
  const bool onTerminal = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1;
  words.insert(words.end(), {onTerminal ? "-it" : "-i", pod.name, "--container=" + pod.container, "--"});
  if (pod.supervised || pod.byEntrypoint) words.insert(words.end(), {kSupervisorInPod, "exec"});
  if (command.empty()) command = {"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"};
  words.insert(words.end(), wrapper.begin(), wrapper.end());
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

void execIn(const Target& target, const ExecOptions& options) {
  JobClient client(target);
  const Replica replica = client.chooseReplica(options.role, options.index);
  const auto pod = client.runningPodOf(replica);
  if (!pod) {
    throw std::runtime_error(replica.name() +
                             " is not running, but `debug` opens a shell in a pod like it; the job is " +
                             drawLine(client.job()));
  }
  kube::replaceThisProcess(kubectlExec(client.session(), *pod, {}, options.command));
}

}  // namespace trainingjob::cli
