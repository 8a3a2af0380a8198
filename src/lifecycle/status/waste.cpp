#include "lifecycle/status/waste.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainingjob {
namespace {

struct Rank {
  const Member* member;
  const Progress::Heartbeat* heard;

  const GroupSigns& signs() const { return *heard->vitals.group; }
};

// Empty unless every rank runs, and its supervisor has said what it sees.
std::vector<Rank> ranksOf(const Planning& p, const Group& group) {
  std::vector<Rank> ranks;
  for (const Member& member : group) {
    if (!traitsOf(member.role()).hasRank) continue;
    const auto* heard = p.seen.progress.heartbeatOf(member.replica);
    if (member.state != ReplicaState::Running || heard == nullptr || !heard->vitals.group) return {};
    ranks.push_back({&member, heard});
  }
  return ranks;
}

// Whether the rank was heard from well after training began. A bar with no loss may be one of preparation.
bool heardWhileTraining(const Planning& p, const Rank& rank) {
  const Progress& progress = p.seen.progress;
  const Duration margin = progress.metrics().contains("loss") ? 10s : 2min;
  return progress.advanced() && rank.heard->time >= *progress.firstStepTime() + margin;
}

std::string howToJoin(Framework framework) {
  switch (framework) {
    case Framework::PyTorch:
      return "start the script with torchrun and have it call init_process_group; Lightning needs num_nodes, and "
             "accelerate launch and deepspeed need flags for several machines";
    case Framework::JAX: return "call jax.distributed.initialize() before anything else";
    case Framework::TensorFlow: return "build the model under a multi-worker tf.distribute strategy";
    case Framework::Ray: return "call ray.init() with no address";
    default: return "have the script join its group by the DMLC_ variables";
  }
}

std::string unusedByMpi(const Planning& p, const std::vector<Rank>& ranks) {
  const auto unused = std::ranges::find_if(ranks, [&](const Rank& rank) {
    return rank.signs().processes == 0 && p.spec.roles.at(rank.member->role()).mpiSlots() > 0;
  });
  if (unused == ranks.end()) return "";
  return fmt::format("Training steps, but nothing runs on {}; start the script with mpirun, and leave -np out",
                     unused->member->name());
}

std::string trainingApart(const Planning& p, const std::vector<Rank>& ranks) {
  if (p.spec.framework == Framework::MPI) return unusedByMpi(p, ranks);
  const auto isAlone = [](const Rank& rank) { return rank.signs().link == Link::None; };
  // Behind parameter servers, workers need not talk to the chief.
  if (ranks.size() < 2 || p.spec.roles.contains(Role::Ps) || !std::all_of(ranks.begin() + 1, ranks.end(), isAlone))
    return "";
  return fmt::format("Training steps, but no worker has connected to {}, so each pod may train a model of its own; {}",
                     ranks.front().member->name(), howToJoin(p.spec.framework));
}

std::string idleGpus(const Planning& p, const std::vector<Rank>& ranks) {
  // The others use all of a pod's GPUs from one process.
  if (p.spec.framework != Framework::PyTorch) return "";
  for (const Rank& rank : ranks) {
    const int gpus = p.spec.roles.at(rank.member->role()).gpus, processes = rank.signs().processes;
    if (processes == 0 || processes >= gpus) continue;
    return fmt::format(
        "{} has {} GPUs but {} training process{}; unless a process uses several, start the script with "
        "torchrun, give accelerate launch --num_processes, or ask for fewer GPUs",
        rank.member->name(), gpus, processes, processes == 1 ? "" : "es");
  }
  return "";
}

std::string waitingForPeers(const Planning& p, const std::vector<Rank>& ranks) {
  const auto waits = [](const Rank& rank) { return rank.heard->vitals.idle >= 2 * kLongestOutage; };
  const auto isAtPort = [](const Rank& rank) { return rank.signs().atMeetingPort; };
  const auto hasMet = [](const Rank& rank) { return rank.signs().link == Link::Beyond; };
  if (p.seen.progress.advanced() || !std::ranges::all_of(ranks, waits) || std::ranges::none_of(ranks, isAtPort) ||
      std::ranges::any_of(ranks, hasMet)) {
    return "";
  }
  return fmt::format(
      "Every rank has waited in its rendezvous for minutes; check that the script expects {} machine{}, "
      "takes its rank from the job's variables, and that no network policy or service mesh keeps the pods apart",
      ranks.size(), ranks.size() == 1 ? "" : "s");
}

std::string progressUnseen(const Planning& p) {
  const ProgressStatus& progress = p.status.progress;
  if (progress.step || progress.metrics.contains("loss") || !p.reached(*p.attempt.run.runningTime + kLongestStart))
    return "";
  return "No step has been seen in ten minutes; print lines such as \"step 10 loss 0.3\", write TensorBoard events "
         "or a CSV log into $TRAINING_LOG_DIR, or set spec.progress.pattern";
}

void setWarning(Planning& p, const std::string& type, const std::string& message) {
  if (message.empty()) return p.clearCondition(type, "NoLonger", "This is no longer seen");
  if (p.setCondition(type, true, type, message)) p.warn(type, message);
}

}  // namespace

void warnOfWaste(Planning& p, const Group& group) {
  if (!p.attempt.isIn<stage::Running>()) return;
  setWarning(p, "ProgressUnseen", progressUnseen(p));
  const std::vector<Rank> ranks = ranksOf(p, group);
  if (ranks.empty()) return;
  setWarning(p, "WaitingForPeers", waitingForPeers(p, ranks));
  // After a restart or a change of leader, what was said stands until there is as much to go by again.
  if (!std::ranges::all_of(ranks, [&](const Rank& rank) { return heardWhileTraining(p, rank); })) return;
  setWarning(p, "TrainingApart", trainingApart(p, ranks));
  setWarning(p, "IdleGpus", idleGpus(p, ranks));
}

}  // namespace trainingjob
