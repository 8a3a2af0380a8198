#include "cli/tensorboard.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <csignal>
#include <ostream>

#include "access/child_process.h"
#include "base/text.h"

namespace trainingjob::cli {
namespace {

std::string whyNotReady(const Job& job) {
  if (!job.spec.tensorboard) return job.name + " has no TensorBoard; add `tensorboard: {}` to its spec";
  const Condition* ready = job.status.condition("TensorBoardReady");
  if (ready == nullptr) return "the operator has not started TensorBoard yet";
  return "TensorBoard is not ready: " + printable(ready->reason + ": " + ready->message, 2000);
}

std::vector<std::string> forwardCommand(const Session& session, const Job& job, int localPort) {
  std::string service;
  int port = 0;
  if (!RE2::PartialMatch(job.status.tensorboard.url, R"(^http://([a-z0-9-]+)\.[^:/]+:(\d+))", &service, &port))
    throw std::runtime_error("status.tensorboard.url names no Service: " + printable(job.status.tensorboard.url, 300));
  std::vector<std::string> words = session.kubectl("port-forward");
  words.insert(words.end(), {"service/" + service, fmt::format("{}:{}", localPort, port), "--address=127.0.0.1"});
  return words;
}

// Leaves a process that ends the child when we end, however that comes about: it finds our pipe closed.
// Returns its id.
pid_t leaveGuardOf(const kube::ChildProcess& child) {
  std::array<int, 2> lifeline{};
  const pid_t guard = pipe(lifeline.data()) == 0 ? fork() : -1;
  if (guard != 0) return guard;
  close(lifeline[1]);
  if (char byte = 0; read(lifeline[0], &byte, 1) == 0) kill(child.id(), SIGTERM);
  _exit(0);
}

}  // namespace

void forwardTensorBoard(const Target& target, int localPort, std::ostream& out) {
  JobClient client(target);
  const Job& job = client.job();
  if (job.status.tensorboard.url.empty()) throw std::runtime_error(whyNotReady(job));
  kube::ChildProcess forwarder({.words = forwardCommand(client.session(), job, localPort)});
  const pid_t guard = leaveGuardOf(forwarder);
  // Before the child is reaped, after which its id could be another's.
  const std::shared_ptr<void> dismissal(nullptr, [guard](void*) {
    if (guard > 0) kill(guard, SIGKILL);
  });
  while (const auto line = forwarder.readLine()) {
    int port = 0;
    if (!RE2::PartialMatch(*line, R"(^Forwarding from 127\.0\.0\.1:(\d+))", &port)) continue;
    const std::string link = fmt::format("http://127.0.0.1:{}", port);
    // kubectl listens before it has tried the pod.
    const kube::Response response = kube::BlockingClient({.server = link}).send({.path = "/"});
    if (response.transient()) throw std::runtime_error("TensorBoard does not answer: " + response.message());
    out << "TensorBoard is at " << link << "/ until you press Ctrl-C\n" << std::flush;
  }
  throw std::runtime_error("kubectl port-forward has ended");
}

}  // namespace trainingjob::cli
