#include "lifecycle/policy/failures.h"

#include <algorithm>

#include "diagnosis/rules.h"
#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/blame.h"
#include "lifecycle/policy/late_peers.h"
#include "lifecycle/policy/lost_peers.h"
#include "lifecycle/policy/restart_policy.h"

namespace trainingjob {
namespace {

std::size_t bytesToMatch(const Situation& s, const Member& member) {
  // For the messages beside the log, and for compiling.
  constexpr std::size_t kOverhead = 4096;
  if (member.exitedUnprompted()) return kOverhead + (member.exit->log ? member.exit->log->size() : 0);
  return diagnosisOf(s, member).cause == Cause::Preempted ? 0 : kOverhead;
}

bool evidenceComplete(const Situation& s, const Member& member) {
  return !awaitsLog(s, member) && !mayBeHidden(s, member) && (member.pod == nullptr || settled(s, *member.pod));
}

Verdict blameOrAbandon(const Situation& s, const Group& group, const Member& culprit) {
  // Training is stopped for a replica that it can do without only once that is sure to end in a restart.
  if (!culprit.trains() && culprit.pod != nullptr && !settled(s, *culprit.pod)) return verdict::Undecided{};
  Failure failure = failureOf(s, culprit);
  passBlameToRank(group, culprit, failure);
  if (judgeJob(s.spec, s.status, failure).outcome == RestartVerdict::Outcome::Abandon)
    return verdict::Abandon{std::move(failure)};
  return verdict::Blame{.failure = std::move(failure),
                        .suspectNodes = {failingNodeOf(culprit)},
                        .wasUndirected = diagnosisOf(s, culprit).wasUndirected,
                        // While no controller watched, its Node may have been deleted from under it.
                        .needsFence = culprit.pod == nullptr && culprit.trains() && hasFence(s)};
}

}  // namespace

std::optional<Verdict> failures(const Situation& s, const Group& group) {
  const Culprit culprit = findCulprit(s, group);
  if (culprit.isPending) return verdict::Undecided{};
  if (culprit.member == nullptr) return std::nullopt;
  if (const Member* late = latePeerOf(s, group, *culprit.member)) return startAgainWith(s, *late, *culprit.member);
  const Member& member = *culprit.member;
  if (member.trains() && member.exitedUnprompted() && diagnosisOf(s, member).lostPeer) {
    if (auto blame = blameLostPeer(s, group, member)) return std::move(*blame);
  }
  return blameOrAbandon(s, group, member);
}

std::vector<Replica> replicasToReplace(const Situation& s, const Group& group) {
  std::vector<const Member*> failed;
  for (const Member& member : group) {
    if (member.state != ReplicaState::Failed) continue;
    // Replicas that could restart alone are not to blame when they merely fall with the group.
    if (stopsAttempt(s, member) && member.trains()) return {};
    if (!stopsAttempt(s, member) && evidenceComplete(s, member)) failed.push_back(&member);
  }
  if (failed.empty()) return {};
  // Patterns can be slow, so some may have to wait for the next plan. The one that the others fell with must not.
  std::ranges::sort(failed, {}, [](const Member* member) { return std::pair(failureTime(*member), member->id); });
  const std::size_t instructions = instructionsOf(s.spec.recovery.rules);
  std::vector<Replica> chosen;
  std::size_t steps = 0;
  for (const Member* member : failed) {
    const std::size_t bytes = bytesToMatch(s, *member);
    if (bytes > 0 && steps >= kMaxMatchSteps) continue;
    steps += instructions * bytes;
    chosen.push_back(member->replica);
  }
  return chosen;
}

std::string failingNodeOf(const Member& member) {
  const Pod* pod = member.pod;
  return pod != nullptr && (pod->refusedByKubelet() || pod->unreachableSince) ? pod->node : "";
}

}  // namespace trainingjob
