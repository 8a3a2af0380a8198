#include "supervisor/observer/rank_meter.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "supervisor/stacks/stack_taker.h"
#include "supervisor/trainers.h"

namespace trainingjob {
namespace {

constexpr double kMostCoresWhenBlocked = 0.05;
// Keep-alives and heartbeats grow in number with the ranks, but only a transfer keeps one socket busy.
constexpr Traffic kMostTrafficWhenBlocked{.files = 100'000, .network = 100'000, .busiestSocket = 2'000};

bool waitsForPeers(const RankProcess& rank) { return rank.state && rank.state->waits(); }

// A network file system's own traffic is not seen, so a long close() or fsync() would look like a hang.
bool awaitsStorage(const ProcessInfo& process) {
  return process.state == 'D' || waitChannelOf(process.pid) == "request_wait_answer";
}

// A rank that sleeps means to go on, and so does one that waits for a command that does.
bool anyRankSleeps(const std::vector<ProcessInfo>& processes, const std::vector<RankProcess>& ranks) {
  const auto sleeps = [](const ProcessInfo& process) { return contains(waitChannelOf(process.pid), "nanosleep"); };
  return std::ranges::any_of(ranks, [&](const RankProcess& rank) {
    if (waitsForPeers(rank)) return false;
    if (awaitsStorage(rank.process)) return true;
    if (rank.state ? rank.state->activity == Activity::Sleeps : sleeps(rank.process)) return true;
    return std::ranges::any_of(processes, [&](const ProcessInfo& child) {
      return child.parent == rank.process.pid && !child.isFork && !isDataLoaderWorker(child) && sleeps(child);
    });
  });
}

}  // namespace

bool RankMeter::isBlocked(const std::vector<ProcessInfo>& processes, const std::vector<RankProcess>& ranks,
                          Duration elapsed, const std::function<Traffic()>& traffic) const {
  std::set<pid_t> spinning;
  bool transfers = false;
  for (const auto& [process, agent, state] : ranks) {
    if (!state) continue;
    // A rank that waits for its GPU uses a whole core, and gets no further for that.
    if (state->waits() && state->unmoved >= elapsed) spinning.insert(process.pid);
    transfers |= state->activity == Activity::Transfers;
  }
  std::int64_t ticks = 0;
  for (const ProcessInfo& process : processes) {
    const auto before = cpuTicks_.find(process.pid);
    if (!spinning.contains(process.pid)) ticks += process.cpuTicks - (before != cpuTicks_.end() ? before->second : 0);
  }
  const double cores = static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK)) / toSeconds(elapsed);
  if (processes.empty() || cores > kMostCoresWhenBlocked || anyRankSleeps(processes, ranks)) return false;
  const Traffic moved = traffic();
  const Traffic& most = kMostTrafficWhenBlocked;
  // A rank that waits for its peers does not wait for a tracker's upload.
  const bool mayAwaitTransfer = !std::ranges::all_of(ranks, waitsForPeers);
  return moved.files <= most.files && moved.network <= most.network &&
         (!mayAwaitTransfer || moved.busiestSocket <= (transfers ? 0 : most.busiestSocket));
}

bool RankMeter::anyMainThreadWoke(const std::vector<ProcessInfo>& processes, const std::vector<RankProcess>& ranks,
                                  Duration elapsed) {
  const auto before = std::exchange(wakeUps_, {});
  for (const ProcessInfo& process : processes) {
    const auto rank = std::ranges::find(ranks, process.pid, [](const RankProcess& each) { return each.process.pid; });
    if (rank != ranks.end() ? !(waitsForPeers(*rank) && rank->state->unmoved >= elapsed)
                            : !process.isFork && mayTrain(process))
      wakeUps_[process.pid] = wakeUpsOf(process.pid);
  }
  // gVisor counts none.
  return wakeUps_ != before || std::ranges::any_of(wakeUps_, [](const auto& entry) { return entry.second == 0; });
}

bool RankMeter::lacksHook(const std::vector<RankProcess>& ranks) {
  const auto before = std::exchange(unhooked_, {});
  for (const RankProcess& rank : ranks) {
    if (hookIsOn_ && !rank.state && runsPythonWithoutHook(rank.process.pid)) unhooked_.insert(rank.process.pid);
  }
  return std::ranges::any_of(unhooked_, [&](pid_t pid) { return before.contains(pid); });
}

std::vector<RankPace> RankMeter::measurePaces(const std::vector<RankProcess>& ranks) {
  auto earlier = std::exchange(readings_, {});
  std::vector<RankPace> paces;
  for (const auto& [process, agent, state] : ranks) {
    if (!state) continue;
    std::deque<Reading>& readings = readings_[process.pid] = std::move(earlier[process.pid]);
    if (!readings.empty() && state->sampled <= readings.back().sampled) readings.pop_back();
    readings.push_back({state->sampled, state->waited});
    while (state->sampled - readings.front().sampled > kPaceWindow) readings.pop_front();
    const Duration sampled = state->sampled - readings.front().sampled,
                   waited = state->waited - readings.front().waited;
    if (state->rank && sampled >= kPaceWindow * 3 / 4 && paces.size() < kMaxRanksOfAPod)
      paces.push_back({*state->rank, static_cast<int>(100 * (sampled - waited) / sampled)});
  }
  return paces;
}

void RankMeter::measure(const std::vector<ProcessInfo>& processes, const std::function<Traffic()>& traffic,
                        Vitals& vitals) {
  std::vector<RankProcess> ranks = finder_.find(processes);
  for (auto& [process, agent, state] : ranks) {
    // The agent of a process that is frozen, or that never lets go of the GIL, last spoke of something else.
    const auto earlier = readings_.find(process.pid);
    if (state && (earlier == readings_.end() || earlier->second.back().sampled == state->sampled))
      state->activity = Activity::Works;
  }
  const Duration elapsed = since(std::exchange(measuredAt_, steadyNow()));
  if (std::exchange(hasMoved_, false) || !isBlocked(processes, ranks, elapsed, traffic)) {
    vitals.longestBlocked = std::max(vitals.longestBlocked, vitals.blocked);
    awakeAt_ = freeAt_ = measuredAt_;
  } else if (anyMainThreadWoke(processes, ranks, elapsed)) {
    awakeAt_ = measuredAt_;
  }
  vitals.hookIsLost = lacksHook(ranks);
  vitals.blocked = std::chrono::floor<Duration>(measuredAt_ - freeAt_);
  vitals.paces = measurePaces(ranks);
  vitals.allRanksWait = std::ranges::all_of(ranks, waitsForPeers);
  vitals.awaitsGpu = std::ranges::any_of(
      ranks, [](const RankProcess& rank) { return rank.state && rank.state->activity == Activity::AwaitsGpu; });
  cpuTicks_.clear();
  for (const ProcessInfo& process : processes) cpuTicks_[process.pid] = process.cpuTicks;
}

std::vector<ProcessStack> RankMeter::stacks(bool isRoutine) {
  const auto processes = supervisedProcesses();
  return takeStacks(processes, finder_.find(processes), isRoutine);
}

}  // namespace trainingjob
