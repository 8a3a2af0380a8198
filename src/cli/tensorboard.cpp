#include "cli/tensorboard.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <ostream>

#include "base/text.h"
#include "kube/child_process.h"

namespace trainingjob::cli {
namespace {

std::string whyNotReady(const Job& job) {
  if (!job.spec.tensorboard) return job.name + " has no TensorBoard; add `tensorboard: {}` to its spec";
  const Condition* ready = job.status.condition("TensorBoardReady");
  if (ready == nullptr) return "the operator has not started TensorBoard yet";
  return "TensorBoard is not ready: " + printable(ready->reason + ": " + ready->message, 2000);
}

std::vector<std::string> forwardCommand(const Target& target, const Job& job, int localPort) {
  std::string service;
  int port = 0;
  if (!RE2::PartialMatch(job.status.tensorboard->url, R"(^http://([a-z0-9-]+)\.[^:/]+:(\d+))", &service, &port))
    throw std::runtime_error("status.tensorboard.url names no Service: " + printable(job.status.tensorboard->url, 300));
  std::vector<std::string> words{"kubectl",
                                 "port-forward",
                                 "service/" + service,
                                 fmt::format("{}:{}", localPort, port),
                                 "--address=127.0.0.1",
                                 "--namespace=" + job.ns};
  if (!target.kubeconfig.empty()) words.push_back("--kubeconfig=" + target.kubeconfig);
  if (!target.context.empty()) words.push_back("--context=" + target.context);
  return words;
}

}  // namespace

void forwardTensorBoard(const Target& target, int localPort, std::ostream& out) {
  const Job job = JobClient(target).job();
  if (!job.status.tensorboard || job.status.tensorboard->url.empty()) throw std::runtime_error(whyNotReady(job));
  kube::ChildProcess forwarder({.words = forwardCommand(target, job, localPort)});
  while (const auto line = forwarder.readLine()) {
    int port = 0;
    if (!RE2::PartialMatch(*line, R"(^Forwarding from 127\.0\.0\.1:(\d+))", &port)) continue;
    const std::string link = fmt::format("http://127.0.0.1:{}", port);
    // kubectl listens before it has tried the pod.
    const kube::Response response = BlockingClient({.server = link}).send({.path = "/"});
    if (response.transient()) throw std::runtime_error("TensorBoard does not answer: " + response.message());
    out << "TensorBoard is at " << link << "/ until you press Ctrl-C\n" << std::flush;
  }
  throw std::runtime_error(fmt::format("kubectl port-forward ended with exit code {}", forwarder.wait()));
}

}  // namespace trainingjob::cli
