#include "lifecycle/status/slow_ranks.h"

#include <fmt/format.h>

#include <algorithm>

namespace trainingjob {
namespace {

// The second of each applies to a rank that has been named, so that one near the limit does not come and go.
constexpr std::array kSlowRatios{1.5, 1.25};
// Well above the error of the samples, also among thousands of ranks.
constexpr std::array kSlowMargins{15, 8};

// The busiest rank, beside the median of the others. Empty unless at least two have been measured.
std::optional<SlowRank> busiestRank(const Planning& p, const Group& group) {
  std::vector<int> shares;
  SlowRank busiest{.busyPercent = -1};
  for (const Member& member : group) {
    const auto* heard = p.seen.progress.heartbeatOf(member.replica);
    if (!member.trains() || member.state != ReplicaState::Running || heard == nullptr) continue;
    for (const RankPace& pace : heard->vitals.paces) {
      shares.push_back(pace.busyPercent);
      if (pace.busyPercent > busiest.busyPercent)
        busiest = {member.replica, pace.rank, member.pod->node, pace.busyPercent};
    }
  }
  if (shares.size() < 2) return std::nullopt;
  std::ranges::sort(shares);
  busiest.usualBusyPercent = std::max(1, shares[(shares.size() - 1) / 2]);
  return busiest;
}

void forgetSlowRank(Planning& p, const std::string& reason, const std::string& message) {
  p.next.slowRank.reset();
  p.clearCondition("SlowRank", reason, message);
}

}  // namespace

void noteSlowRank(Planning& p, const Group& group) {
  if (!p.attempt.isIn<stage::Running>() || p.status.finished())
    return forgetSlowRank(p, "NotRunning", "The attempt has ended");
  // In a pause, such as rank 0's evaluation, one rank works and the rest wait by design.
  if (p.seen.progress.steadyFor(p.now) < kPaceWindow + kHeartbeatInterval) return;
  const auto busiest = busiestRank(p, group);
  if (!busiest) return;
  const std::optional<SlowRank>& named = p.status.slowRank;
  const std::size_t isNamed = named && named->rank == busiest->rank ? 1 : 0;
  const double ratio = static_cast<double>(busiest->busyPercent) / busiest->usualBusyPercent;
  if (ratio < kSlowRatios.at(isNamed) || busiest->busyPercent - busiest->usualBusyPercent < kSlowMargins.at(isNamed))
    return forgetSlowRank(p, "Even", "No rank makes the others wait");
  // Its figures are noisy, and each change is a write.
  if (isNamed == 1 && std::abs(named->usualBusyPercent - busiest->usualBusyPercent) < kSlowMargins[1]) return;
  const std::string message = fmt::format(
      "{} (rank {}) on {} makes the others wait: it is busy {}% of the time, and they {}%", busiest->replica.name(),
      *busiest->rank, busiest->node, busiest->busyPercent, busiest->usualBusyPercent);
  p.setCondition("SlowRank", true, "OthersWait", message);
  if (isNamed == 0) p.warn("SlowRank", message);
  p.next.slowRank = busiest;
}

}  // namespace trainingjob
