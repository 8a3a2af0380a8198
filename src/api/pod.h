#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "api/exit_report.h"
#include "api/names.h"
#include "base/times.h"

namespace trainingjob {

// In Kubernetes' words.
struct Explanation {
  std::string reason;
  std::string message;
  bool operator==(const Explanation&) const = default;
};

// How the training command ended, or the init container that kept it from starting.
struct Exit {
  int code = 0;
  std::string reason;
  std::string message;
  Time time;    // by the node's clock, to the second
  Time seenAt;  // by ours
  // Seen before any deletion or eviction was, so neither caused it.
  bool unprompted = false;
  std::optional<Time> startedAt;
  // The API server was asked some seconds later, and knew no more of it.
  bool confirmed = false;
  std::string container;
  // The end of it, once it has been asked for. Empty when it could not be read.
  std::optional<std::string> log;
  std::optional<ExitReport> exitReport;

  // A kubelet that evicts a pod says so only after the exit, and no supervisor has spoken for this one.
  bool mayBeEviction() const { return unprompted && code == 0 && !exitReport; }
};

// What a supervisor last said of its command. The kubelet sees only a container that keeps running.
struct SupervisedCommand {
  int attempt = 0;
  bool stopped = false;         // nothing of that attempt is left in the pod
  std::optional<Exit> failure;  // in that attempt
  Time heardAt;
  Time knownUntil;  // when the latest of its reports was sent
};

// What repeated looks at the end of a pod's log have shown.
struct LogWatch {
  Time checkedAt;
  std::optional<Time> unchangedSince;  // empty if the last reading failed
  std::uint64_t digest = 0;
};

// What the kubelet's Events say of a pod that has not started. Its status says nothing of volumes or of a pull.
struct StartWatch {
  Time checkedAt;
  std::optional<Explanation> obstacle;
  bool advancing = false;  // an image is being pulled, or a volume prepared
};

// What says that a node's pods should leave it.
struct NodeNotice {
  std::string why;        // such as "is shutting down"
  std::string taint;      // empty if it is none
  bool isOfGpus = false;  // so a pod that has none can stay
  bool urgent = false;    // or else it only advises, as of maintenance next week
  bool repels = false;    // the scheduler puts a pod there only if the pod tolerates it
  // Most taints have no date. Such a one is dated only if we saw the node without it.
  std::optional<Time> since;

  bool operator==(const NodeNotice&) const = default;
};

// The little that the operator keeps of one of its pods.
struct Pod {
  std::string name;
  std::string uid;
  std::uint64_t resourceVersion = 0;
  PodId id;
  Time createdAt;
  std::string container;
  std::string node;
  std::string address;
  bool supervised = false;        // by a supervisor of our protocol; any other pod is bare
  bool hasOtherProtocol = false;  // it has a supervisor all the same
  bool byEntrypoint = false;      // so it counts as supervised only once its supervisor has been heard
  bool cannotSave = false;        // its checkpoint folder is read-only
  bool madeAsStandby = false;
  bool guardsSaves = false;                  // an init container of ours checks for existing saves
  bool graceStretches = false;               // while the group saves
  Seconds grace{};                           // between SIGTERM and SIGKILL
  std::optional<Seconds> saveGrace;          // set if its supervisor knows the checkpoint folder
  std::vector<std::string> toleratedTaints;  // an empty key stands for all
  Bytes sharedMemory;                        // that the operator gave it

  bool running = false;          // the training container
  bool initializing = false;     // an init container or spec.setup runs, and the command does not yet
  bool sidecarsRunning = false;  // those that the kubelet will not stop by itself
  bool terminal = false;         // the phase is Succeeded or Failed
  std::optional<Time> placedAt;
  std::optional<Time> startedAt;         // the training container, by the node's clock; after a setup, its end
  std::optional<Time> runningSince;      // by our clock
  std::optional<Time> readySince;        // by our clock
  std::optional<Time> unreachableSince;  // its node has stopped answering
  bool onlyItsLeaseLapsed = false;       // and Kubernetes does not say so yet
  std::optional<Exit> exit;              // of the container
  std::optional<SupervisedCommand> command;
  std::optional<LogWatch> logWatch;
  std::optional<StartWatch> startWatch;
  std::optional<NodeNotice> notice;
  std::optional<Explanation> obstacle;    // why it has not started
  std::optional<Explanation> disruption;  // the cluster is taking it away
  std::optional<Explanation> rejection;   // its kubelet failed it: evicted, refused, shut down or past a deadline
  std::optional<Time> disturbedAt;        // when it was first deleted or disrupted
  std::optional<Time> graceEnd;           // set once it is being deleted
  std::optional<Time> stretchedGraceEnd;  // the same, if the group saves for all that time
  bool forceDeleted = false;
  bool queued = false;          // Kueue has yet to admit it
  bool evictedByKueue = false;  // which takes the whole group
  bool heldByKueue = false;     // through a finalizer
  bool awaitsWatch = false;     // known only from an answer, so nothing is known of its state
  bool gone = false;            // no longer in the API; this is its last known state

  // A pod that is being deleted can no longer be given a node.
  bool holdsCompute() const { return !gone && !terminal && (!exit || sidecarsRunning) && !(graceEnd && node.empty()); }
  bool isInSetup() const { return initializing && startedAt && !running && !exit; }
  bool holdsQuota() const { return heldByKueue && !gone && !terminal; }
  bool stoppedByKubelet() const { return rejection || (disruption && disruption->reason == "TerminationByKubelet"); }
  // Its kubelet would not take it, as for want of a device or of room.
  bool refusedByKubelet() const {
    return rejection && !disruption && rejection->reason != "Evicted" && rejection->reason != "DeadlineExceeded";
  }
  // Null unless something is known to keep it from starting.
  const Explanation* whyNotStarted() const;
  bool deleted() const { return gone || graceEnd.has_value(); }

  // How the command of that attempt ended, by the supervisor's word or else the kubelet's. Null if neither has said.
  const Exit* exitIn(int attempt) const;
  Exit* exitIn(int attempt);
};

using Pods = std::map<PodId, Pod>;

struct OwnedPod {
  std::string jobKey;
  std::string jobUid;
  Pod pod;
};

// Parses a text that holds pods, without the large parts that podFromJson never reads.
nlohmann::json parsePods(std::string_view text);
// Empty unless a TrainingJob owns the pod, and it has the name that the operator would have given it.
std::optional<OwnedPod> podFromJson(const nlohmann::json& object, Time now);

// Reads a list of the Events of one pod.
StartWatch startWatchFromEvents(const nlohmann::json& list, Time now);

// A failure that the pod's supervisor has reported, in the form that a container's exit has.
Exit reportedExit(const Pod& pod, int code, std::string terminationMessage, Time now);

// Call it when the pod's supervisor has been heard from, which can be before its kubelet says that the container runs.
void inferRunning(Pod& pod);

// The pod without what has happened to it since.
Pod asCreated(const Pod& pod);

// Keeps what only the order of observations can tell, such as whether the exit or the deletion came first.
void carryHistory(const Pod& earlier, Pod& later);

}  // namespace trainingjob
