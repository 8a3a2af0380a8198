#include "lifecycle/policy/placement.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace trainingjob {
namespace {

// Since when the attempt has held part of what it needs: nodes, or a quota that refuses its other pods.
std::optional<Time> holdingSince(const Situation& s, const Group& group) {
  const auto refused = [&](const Member& m) { return m.state == ReplicaState::Uncreated && whyUnplaced(s, m); };
  if (s.attempt.pods.placedTime || std::ranges::none_of(group, refused)) return s.attempt.pods.placedTime;
  const auto first = std::ranges::find_if(group, &Member::unplaced);
  return first != group.end() ? std::optional(first->pod->createdAt) : std::nullopt;
}

}  // namespace

std::optional<std::string> whyUnplaced(const Situation& s, const Member& member) {
  if (!member.trains()) return std::nullopt;
  if (member.state == ReplicaState::Uncreated && s.seen.createError) return s.seen.createError->message;
  if (!member.unplaced()) return std::nullopt;
  // Kueue takes these one by one, as when a namespace has a default queue, so two jobs can each get half.
  if (member.pod->queued && s.attempt.pods.kueueQueue.empty()) return "Kueue has not admitted it";
  const Explanation why = member.pod->obstacle.value_or(Explanation{"", "no scheduler has placed it"});
  return why.reason == "SchedulingGated" ? std::nullopt : std::optional(why.message);
}

std::optional<Verdict> placement(const Situation& s, const Group& group) {
  const Duration timeout = s.spec.scheduling.startTimeout;
  const auto since = holdingSince(s, group);
  if (!since || timeout == 0s) return std::nullopt;
  const auto unplaced = std::ranges::find_if(group, [&](const Member& m) { return whyUnplaced(s, m).has_value(); });
  // Of two jobs that block each other, one should yield first, so that the other need not.
  if (unplaced == group.end() || !s.reached(*since + timeout + jitter(s, timeout / 5))) return std::nullopt;

  return verdict::GiveNodesBack{
      fmt::format("{} found no node in {}: {}", unplaced->name(), formatDuration(timeout), *whyUnplaced(s, *unplaced))};
}

Duration jitter(const Situation& s, Duration most) {
  constexpr std::int64_t kSteps = 1009;
  const auto step = static_cast<std::int64_t>(stableHash(fmt::format("{}/{}", s.status.attempt, s.job.uid)) % kSteps);
  return most * step / kSteps;
}

}  // namespace trainingjob
