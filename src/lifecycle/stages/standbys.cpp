#include "lifecycle/stages/standbys.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "lifecycle/policy/standbys.h"
#include "lifecycle/stages/remedies.h"
#include "progress/goodput.h"

namespace trainingjob {
namespace {

void removeStandbys(Planning& p, const auto& test) {
  std::vector<Standby> kept;
  for (const Standby& standby : p.records.standbys.pods) {
    if (test(standby)) {
      p.nextRecords.goodput.spareSeconds += timeHeldBy(standby, p.status, p.now);
    } else {
      kept.push_back(standby);
    }
  }
  p.nextRecords.standbys.pods = std::move(kept);
}

void dropSpoiltStandbys(Planning& p) {
  Standbys& standbys = p.nextRecords.standbys;
  removeStandbys(p, [&](const Standby& standby) {
    const Pod* pod = p.findPod(podOf(standby));
    if (pod == nullptr || !isSpoilt(p, *pod)) return false;
    if (p.now - pod->createdAt >= kLongestStart) standbys.losses = 0;
    standbys.dueAt = wholeSeconds(p.now + backOff(standbys.losses++));
    if (!standbys.areScouts)
      p.tell("SpareReplaced", fmt::format("The spare pod {} can no longer take a rank", pod->name));
    return true;
  });
}

void recallUselessScouts(Planning& p) {
  auto& since = p.nextRecords.sizing.holdingSince;
  since = scoutsHoldInVain(p) ? std::optional(since.value_or(wholeSeconds(p.now))) : std::nullopt;
  const auto later = laterTimeForScouts(p);
  if (!later) return;
  p.nextRecords.standbys.pods.clear();
  p.nextRecords.standbys.dueAt = wholeSeconds(*later);
  since.reset();
}

void addStandbys(Planning& p, int wanted) {
  Standbys& standbys = p.nextRecords.standbys;
  if (standbys.dueAt && p.isDue(*standbys.dueAt)) standbys.dueAt.reset();
  while (!standbys.dueAt && std::ssize(standbys.pods) < wanted) {
    avoidFaultyNodes(p);
    standbys.nextIndex = std::max(standbys.nextIndex, p.spec.replicasOf(Role::Worker));
    standbys.pods.push_back({standbys.nextIndex++, p.status.attempt});
  }
  for (const Standby& standby : standbys.pods) {
    if (p.findPod(podOf(standby)) == nullptr) p.result.createStandbys.push_back(podOf(standby));
  }
}

}  // namespace

void keepStandbys(Planning& p, const Group& group) {
  Standbys& standbys = p.nextRecords.standbys;
  const int wanted = standbysWanted(p, group);
  int room = standbys.areScouts == isBelowSize(p) ? wanted : 0;
  removeStandbys(p, [&](const Standby&) { return room-- <= 0; });
  // What has put scouts off says nothing of spares.
  if (std::exchange(standbys.areScouts, isBelowSize(p)) && !standbys.areScouts) standbys.dueAt.reset();
  dropSpoiltStandbys(p);
  recallUselessScouts(p);
  if (wanted > 0 && p.attempt.isIn<stage::Running>()) addStandbys(p, wanted);
  for (Standby& spare : standbys.pods) {
    const Pod* pod = p.findPod(podOf(spare));
    if (!standbys.areScouts && !spare.placedTime && pod != nullptr && !pod->node.empty())
      spare.placedTime = wholeSeconds(p.now);
  }
}

void promoteSpares(Planning& p) {
  Roster& kept = p.nextAttempt.pods.kept;
  int index = 0;
  removeStandbys(p, [&](const Standby& spare) {
    while (kept.contains({Role::Worker, index})) ++index;
    if (index >= p.spec.replicasOf(Role::Worker) || !canTakeARank(p, spare) ||
        rosterToJson(kept).size() >= kMaxRosterEntries)
      return false;
    const Replica worker{Role::Worker, index};
    kept[worker] = {.attempt = spare.attempt, .slot = spare.index};
    p.tell("SpareTookOver", fmt::format("The spare pod {} is now {}", p.findPod(podOf(spare))->name, worker.name()));
    return true;
  });
}

}  // namespace trainingjob
