#include "lifecycle/placement.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace trainingjob {
namespace {

constexpr Duration kShortestRetry = 5s;
constexpr Duration kFirstSpread = 15s;
constexpr Duration kLongestSpread = 10min;

// From 0 up to `most`. It differs between jobs and attempts, but not between plans.
Duration jitter(const Planning& p, Duration most) {
  constexpr std::int64_t kSteps = 1009;
  const auto step = static_cast<std::int64_t>(stableHash(fmt::format("{}/{}", p.status.attempt, p.job.uid)) % kSteps);
  return most * step / kSteps;
}

// Empty for a replica that has a node, that waits in a queue, or that training can do without.
std::optional<std::string> whyUnplaced(const Planning& p, const Member& member) {
  if (member.role() == Role::Evaluator) return std::nullopt;
  if (member.state == ReplicaState::Uncreated && p.seen.createError) return p.seen.createError->message;
  if (!member.unplaced()) return std::nullopt;
  // Kueue takes these one by one, as when a namespace has a default queue, so two jobs can each get half.
  if (member.pod->queued && p.attempt.kueueQueue.empty()) return "Kueue has not admitted it";
  const Explanation why = member.pod->obstacle.value_or(Explanation{"", "no scheduler has placed it"});
  return why.reason == "SchedulingGated" ? std::nullopt : std::optional(why.message);
}

// Since when the attempt has held part of what it needs: nodes, or a quota that refuses its other pods.
std::optional<Time> holdingSince(const Planning& p, const Group& group) {
  const auto refused = [&](const Member& m) { return m.state == ReplicaState::Uncreated && whyUnplaced(p, m); };
  if (p.attempt.placedTime || std::ranges::none_of(group, refused)) return p.attempt.placedTime;
  const auto first = std::ranges::find_if(group, &Member::unplaced);
  return first != group.end() ? std::optional(first->pod->createdAt) : std::nullopt;
}

}  // namespace

bool givesNodesBack(Planning& p, const Group& group) {
  const Duration timeout = p.spec.scheduling.startTimeout;
  if (p.attempt.runningTime) p.status.recovery.placementTries = 0;
  const auto since = holdingSince(p, group);
  if (p.attempt.runningTime || !since || timeout == 0s) return false;
  const auto unplaced = std::ranges::find_if(group, [&](const Member& m) { return whyUnplaced(p, m).has_value(); });
  // Of two jobs that block each other, one should yield first, so that the other need not.
  if (unplaced == group.end() || !p.reached(*since + timeout + jitter(p, timeout / 5))) return false;

  const Duration spread = exponentialDelay(kFirstSpread, p.status.recovery.placementTries++, kLongestSpread);
  p.attempt.nextStartTime = p.now + kShortestRetry + jitter(p, spread);
  p.attempt.unplaced = printable(
      fmt::format("{} found no node in {}: {}", unplaced->name(), formatDuration(timeout), *whyUnplaced(p, *unplaced)),
      kMaxMessageBytes);
  p.warn("NodesGivenBack", p.attempt.unplaced);
  return true;
}

}  // namespace trainingjob
