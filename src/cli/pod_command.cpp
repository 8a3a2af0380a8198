#include "cli/pod_command.h"

#include "cli/interruption.h"

namespace trainingjob::cli {
namespace {

std::vector<std::string> execWords(const Session& session, const Pod& pod, const std::vector<std::string>& command) {
  std::vector<std::string> words = session.kubectl("exec");
  words.insert(words.end(), {pod.name, "--container=" + pod.container, "--"});
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

}  // namespace

PodCommand::PodCommand(const Session& session, const Pod& pod, const std::vector<std::string>& words,
                       const std::string& task, std::optional<Seconds> timeLimit)
    : kubectl_({.words = execWords(session, pod, words),
                .timeLimit = timeLimit,
                .beforeWaiting = DeferredInterruption::check}),
      failure_("pod " + pod.name + " could not " + task) {}

std::string PodCommand::read() {
  std::string bytes = kubectl_.read();
  if (bytes.empty()) checkExit();
  return bytes;
}

std::optional<std::string> PodCommand::readLine() {
  auto line = kubectl_.readLine();
  if (!line) checkExit();
  return line;
}

void PodCommand::checkExit() {
  // Ctrl-C ends kubectl too.
  DeferredInterruption::check();
  if (kubectl_.wait() != 0) throw std::runtime_error(failure_);
}

}  // namespace trainingjob::cli
