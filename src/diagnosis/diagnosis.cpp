#include "diagnosis/diagnosis.h"

#include "api/timing.h"
#include "base/text.h"

namespace trainingjob {
namespace {

Cause causeOfEviction(const std::string& message) {
  if (contains(message, std::string("EmptyDir volume \"") + kSharedMemoryVolume + "\"")) return Cause::SharedMemory;
  const bool overItsLimit = contains(message, "Usage of EmptyDir volume") ||
                            contains(message, "exceeded its local ephemeral storage limit") ||
                            contains(message, "ephemeral local storage usage exceeds");
  if (overItsLimit) return Cause::Permanent;
  // It used more than it asked for on a node that ran short, which may or may not have been its doing.
  const bool overItsRequest =
      contains(message, "has larger consumption of") || contains(message, "exceeds its request");
  return overItsRequest ? Cause::Unknown : Cause::Preempted;
}

Cause causeOfRejection(const Pod& pod) {
  const auto& [reason, message] = *pod.rejection;
  if (reason == "Evicted") return causeOfEviction(message);
  return pod.disruption || pod.refusedByKubelet() ? Cause::Preempted : Cause::Unknown;
}

Diagnosis byExitReport(const Exit& exit) {
  Diagnosis diagnosis = *exit.exitReport->diagnosis;
  if (diagnosis.cause == Cause::Unknown && !exit.message.empty())
    diagnosis = diagnoseExit(exit.code, exit.reason, exit.message);
  // A full /dev/shm shows as all sorts of errors, but explains no ordinary bug.
  const bool unexplained = diagnosis.cause == Cause::Unknown || contains(diagnosis.message, "No space left");
  if (unexplained && exit.exitReport->sharedMemory.full()) {
    return {Cause::SharedMemory, printable("/dev/shm was full; " + diagnosis.message, kMaxMessageBytes)};
  }
  return diagnosis;
}

Diagnosis diagnoseOwnExit(const Exit& exit) {
  if (nodeLostTrackOf(exit)) return {Cause::Preempted, kNodeRebooted};
  if (exit.exitReport && exit.exitReport->diagnosis && exit.reason != "OOMKilled") return byExitReport(exit);
  if (!exit.log || exit.log->empty()) return diagnoseExit(exit.code, exit.reason, exit.message);
  // The message is the log's last 2 KB, unless the program or the container runtime wrote one.
  Diagnosis byLog = diagnoseExit(exit.code, exit.reason, *exit.log);
  if (byLog.cause != Cause::Unknown || contains(*exit.log, trim(exit.message))) return byLog;
  return diagnoseExit(exit.code, exit.reason, exit.message);
}

std::string wordsOf(const Explanation& explanation) {
  return explanation.message.empty() ? explanation.reason : explanation.message;
}

Diagnosis neverStarted(const Pod& pod, const Exit& exit) {
  if (pod.hasOtherProtocol || (pod.command && exit.seenAt - pod.command->heardAt < kHeartbeatExpiry))
    return {Cause::Preempted, "its pod was stopped before it had started this attempt"};
  return {.cause = Cause::Preempted,
          .message =
              "its supervisor exited before it was told to start this attempt; check that pods can reach "
              "$TRAINING_REPORT_URL",
          .wasUndirected = true};
}

// A pod that was kept, or that waits for a scan, tells of the attempt before until it starts this one.
bool exitedWhileStandingBy(const Pod& pod, const Exit& exit, int attempt) {
  if (exit.exitReport && exit.exitReport->run) return exit.exitReport->run->attempt < attempt;
  return pod.command && pod.command->attempt < attempt;
}

}  // namespace

bool nodeLostTrackOf(const Exit& exit) {
  return exit.reason == "ContainerStatusUnknown" || (exit.reason == "Unknown" && exit.code == 255);
}

Diagnosis diagnose(const Pod& pod, int attempt) {
  const Exit* exit = pod.exitIn(attempt);
  if (exit != nullptr && exit->unprompted) {
    if (!exitedWhileStandingBy(pod, *exit, attempt)) return diagnoseOwnExit(*exit);
    return neverStarted(pod, *exit);
  }
  if (pod.rejection) return {causeOfRejection(pod), wordsOf(*pod.rejection)};
  if (pod.disruption) return {Cause::Preempted, wordsOf(*pod.disruption)};
  if (pod.deleted()) return {Cause::Preempted, "its pod was deleted"};
  if (exit != nullptr && exitedWhileStandingBy(pod, *exit, attempt)) return neverStarted(pod, *exit);
  if (exit != nullptr && exit->exitReport && !exit->exitReport->interruptedBy.empty())
    return {Cause::Unknown, "it was interrupted by " + exit->exitReport->interruptedBy + " before it finished"};
  if (exit != nullptr) return {Cause::Unknown, "its kubelet stopped it, as it does after a failed liveness probe"};
  if (pod.unreachableSince) return {Cause::Preempted, kNodeStoppedAnswering};
  return {Cause::Unknown, "its pod ended without a container status"};
}

}  // namespace trainingjob
