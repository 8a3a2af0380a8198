#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/job.h"
#include "api/pod.h"
#include "progress/progress.h"

namespace trainingjob {

// Why the current attempt's pods, Service or PodGroup could not be created, in the API server's words.
struct CreateError {
  std::string message;
  bool permanent = false;
  std::string reason = "CreateRefused";
  bool isOverQuota = false;
};

// What is left of deleted jobs of the same name.
struct Predecessors {
  std::vector<const Pods*> pods;
  bool createsInFlight = false;
};

struct Observation {
  const Pods& pods;
  const Progress& progress;
  Time now;
  // A create has been sent whose pod may exist without being in `pods`.
  bool createsInFlight = false;
  std::optional<CreateError> createError;
  // Since when a report could have arrived without a break.
  Time listeningSince;
  const Pods& boardPods;
  std::optional<CreateError> boardCreateError;
  // The PodGroup that the stored status names has been deleted.
  bool podGroupDeleted = false;
  // A pod of the current attempt may have come and gone unseen: under another leader, or after an unclear create.
  bool mayHaveMissedAPod = false;
  Predecessors predecessors;
  // Pods that have been looked up by name, and are not there.
  const std::set<PodId>& absentPods;
  std::optional<CreateError> standbyCreateError;
  // The nodes whose hardware has lately failed a job of this namespace, and when.
  std::map<std::string, Time> faultyNodes;
  // So many nodes have stopped answering that the control plane may be what is cut off.
  bool mostNodesSilent = false;
  const Pods& noticePods;
  std::optional<CreateError> noticeCreateError;
  // No ban of these nodes stands that began before that time.
  std::map<std::string, Time> clearedNodes;
};

struct Deletion {
  PodId pod;
  // Removes it from the API without waiting for its kubelet.
  bool giveUp = false;
};

struct Event {
  bool warning = false;
  std::string reason;
  std::string message;
};

enum class ServiceAction { None, Check, Remove };

struct PodActions {
  std::vector<PodId> create;
  std::vector<Deletion> remove;
  std::vector<PodId> forget;  // gone pods that no later plan needs
};

// What to find out about pods. The answers come back in a later Observation.
struct Inquiries {
  std::vector<PodId> readLog;              // into Exit::log
  std::vector<PodId> checkLog;             // into Pod::logWatch
  std::vector<PodId> confirmExit;          // into Exit::confirmed
  std::vector<PodId> readEvents;           // into Pod::startWatch
  std::vector<PodId> lookUp;               // into Observation::absentPods; a pod that is found hidden is deleted
  std::optional<StackRequest> takeStacks;  // into Progress::stacks
};

// Nothing else in it may be acted on until the status is stored, unless urgencyOf() lets that write wait.
struct Plan {
  Status status;
  PodActions replicas;  // also removes and forgets standbys
  std::vector<PodId> createStandbys;
  Inquiries inquiries;
  bool deletePodGroup = false;
  PodActions board;
  ServiceAction boardService = ServiceAction::None;
  PodActions notifiers;
  std::vector<Event> events;
  bool deleteJob = false;
  std::optional<Time> wakeAt;
};

// Decides what a job needs next. Pure: the same job and observation give the same plan.
Plan plan(const Job& job, const Observation& seen);

}  // namespace trainingjob
