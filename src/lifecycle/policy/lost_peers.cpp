#include "lifecycle/policy/lost_peers.h"

#include <fmt/core.h>

#include "api/timing.h"
#include "launch/frameworks/framework.h"
#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/observe/stack_comparison.h"
#include "lifecycle/policy/blame.h"

namespace trainingjob {
namespace {

std::optional<verdict::Blame> blameRankThatLeft(const Situation& s, const Group& group, Time failedAt, bool timedOut) {
  if (!conventionsOf(s.spec.framework).synchronous || s.status.progress.percent == 100) return std::nullopt;
  // The peer that was lost may be that one.
  if (std::ranges::any_of(group, [&](const Member& m) { return m.pod != nullptr && isUnreachable(s, *m.pod); }))
    return std::nullopt;
  for (const Member& member : group) {
    const auto* heard = s.seen.progress.heartbeatOf(member.replica);
    const auto rank = heard != nullptr ? heard->vitals.leftRank : std::nullopt;
    const bool exited = member.exitedUnprompted() && member.exit->code == 0 &&
                        member.exit->time <= failedAt + kClockSkew &&
                        (timedOut || member.exit->time >= failedAt - kLongestOutage);
    if (!traitsOf(member.role()).hasRank || (!exited && !rank)) continue;
    const std::string message = fmt::format(
        "{} exited 0 while its peers went on{}; check that every rank has as many batches, and stops at the same step",
        rank ? fmt::format("its rank {}", *rank) : "it",
        s.status.progress.step ? fmt::format(", at step {}", *s.status.progress.step) : "");
    Failure failure = failureOf(s, member, {Cause::Unknown, message});
    failure.exitCode = 0;
    return verdict::Blame{.failure = std::move(failure), .peerLost = true};
  }
  return std::nullopt;
}

std::optional<verdict::Blame> blameRankThatHung(const Situation& s, const Group& group, const Member& waiter) {
  const Time since = std::max(s.seen.progress.advancedAt().value_or(Time()), s.now - 2 * kLongestOutage);
  const StackComparison stacks = compareStacks(s, group, since);
  // The stacks cannot speak for a pod that is frozen whole.
  const Member* culprit = stacks.unheard != nullptr ? stacks.unheard : stacks.oddOne;
  if (culprit == nullptr || stacks.record.summary.empty()) return std::nullopt;
  const std::string message = fmt::format("The group timed out: {}{}; {} said {}",
                                          culprit == stacks.unheard ? culprit->name() + " gave no stacks; " : "",
                                          stacks.record.summary, waiter.name(), diagnosisOf(s, waiter).message);
  return verdict::Blame{
      .failure = failureOf(s, *culprit, {Cause::Stalled, message}), .peerLost = true, .stall = stacks.record};
}

}  // namespace

std::optional<verdict::Blame> blameLostPeer(const Situation& s, const Group& group, const Member& first) {
  const auto waiter = std::ranges::find_if(group, [&](const Member& m) {
    return m.state == ReplicaState::Failed && m.exitedUnprompted() && m.exit->exitReport && diagnosisOf(s, m).timedOut;
  });
  if (auto blame = blameRankThatLeft(s, group, first.exit->time, waiter != group.end())) return blame;
  return waiter != group.end() ? blameRankThatHung(s, group, *waiter) : std::nullopt;
}

}  // namespace trainingjob
