#include "lifecycle/policy/sizing.h"

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle/policy/placement.h"
#include "lifecycle/policy/planned_save.h"
#include "lifecycle/policy/standbys.h"
#include "lifecycle/policy/stuck_pods.h"

namespace trainingjob {
namespace {

bool hasJustSaved(const Situation& s) {
  const auto& saved = s.status.checkpoint;
  return saved && saved->attempt == s.status.attempt && s.now - saved->time <= kHeartbeatInterval;
}

// The largest size up to that many workers that the job may run at. Empty if there is none.
std::optional<int> largestSizeWithin(const Situation& s, int workers) {
  std::optional<int> largest;
  if (!s.attempt.pods.kueueQueue.empty()) return largest;
  for (const int size : s.spec.sizes) {
    if (size > largest.value_or(0) && size <= std::min(workers, s.spec.workersAsked.value_or(0))) largest = size;
  }
  return largest;
}

}  // namespace

// A create that fails for another reason than quota may well fit. A pod with no scheduler's verdict may even be
// running, behind a watch that lags.
bool lacksRoom(const Situation& s, const Member& member) {
  if (!whyUnplaced(s, member)) return false;
  return member.state == ReplicaState::Uncreated ? s.seen.createError->isOverQuota : member.pod->obstacle.has_value();
}

std::optional<int> largerSize(const Situation& s) {
  if (!isBelowSize(s) || s.status.size->asked != s.spec.workersAsked) return std::nullopt;
  const int workers = s.status.size->workers;
  const auto larger = largestSizeWithin(s, workers + (s.records.standbys.areScouts ? readyStandbys(s) : 0));
  return larger > workers ? larger : std::nullopt;
}

std::optional<Verdict> scaling(const Situation& s, const Group& /*group*/) {
  if (!s.status.size || s.status.size->asked == s.spec.workersAsked) return std::nullopt;
  const bool losesLittle =
      !s.attempt.isIn<stage::Running>() || !s.status.checkpoint || hasJustSaved(s) || canAskForSave(s);
  if (!losesLittle && !s.reached(*s.records.sizing.dueSince + s.spec.checkpoint.saveGrace)) return std::nullopt;
  return verdict::Resize{.workers = *s.spec.workersAsked, .why = "as was asked", .wasAsked = true};
}

std::optional<Verdict> shortOfNodes(const Situation& s, const Group& group) {
  const auto& since = s.records.sizing.shortSince;
  const Duration timeout = s.spec.scheduling.startTimeout;
  if (!since || !s.status.size ||
      !s.reached(*since + (timeout > 0s ? std::min(kLongestOutage, timeout) : kLongestOutage)))
    return std::nullopt;
  const auto lacksNode = [&](const Member& m) { return lacksRoom(s, m); };
  const auto unplaced = std::ranges::find_if(group, lacksNode);
  const auto smaller =
      largestSizeWithin(s, s.status.size->workers - static_cast<int>(std::ranges::count_if(group, lacksNode)));
  if (unplaced == group.end() || !smaller) return std::nullopt;
  if (std::ranges::any_of(group, [&](const Member& m) { return whyUnplaced(s, m) && !lacksNode(m); }))
    return std::nullopt;
  return verdict::Resize{*smaller,
                         fmt::format("since {} found no node: {}", unplaced->name(), *whyUnplaced(s, *unplaced))};
}

std::optional<Verdict> shortOfSoundNodes(const Situation& s, const Group& group) {
  if (!s.status.size) return std::nullopt;
  // The scheduler takes a suspect node only if there is no other.
  const auto hasNoSoundNode = [&](const Member& m) {
    return m.state == ReplicaState::Starting && isStuck(s, *m.pod) &&
           s.records.recovery.suspectNodes.contains(m.pod->node);
  };
  const auto stuck = std::ranges::find_if(group, hasNoSoundNode);
  const auto started = std::ranges::count_if(
      group, [](const Member& m) { return m.role() == Role::Worker && m.state == ReplicaState::Running; });
  const auto smaller = largestSizeWithin(s, std::min(static_cast<int>(started), s.status.size->workers - 1));
  if (stuck == group.end() || !smaller) return std::nullopt;
  return verdict::Resize{
      .workers = *smaller, .why = "since " + describeStuck(s, *stuck), .suspectNode = nodeAtFault(*stuck->pod)};
}

std::optional<Verdict> growth(const Situation& s, const Group& /*group*/) {
  const auto larger = largerSize(s);
  // Nodes tend to come back together, and one that comes and goes should not be grown onto.
  if (!larger || !s.reached(*s.records.sizing.dueSince + 2 * kHeartbeatInterval)) return std::nullopt;
  if (!hasJustSaved(s) && !savesOnRequest(s)) return std::nullopt;
  return verdict::Resize{*larger, "since there is room again"};
}

}  // namespace trainingjob
