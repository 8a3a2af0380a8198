#include "lifecycle/stages/size_record.h"

#include <algorithm>

#include "lifecycle/policy/sizing.h"

namespace trainingjob {

void followSizeOfSpec(Planning& p) {
  if (p.status.attempt == 0 && !p.spec.sizes.empty() && !p.job.kueueQueue.empty()) {
    p.finish(Phase::Failed, "ElasticInQueue",
             "Kueue admits a group of a fixed size; remove spec.roles.worker.sizes or the queue's label");
  }
  const auto asked = p.spec.workersAsked;
  if (asked.has_value() == p.status.size.has_value()) return;
  p.next.size = asked ? std::optional(JobSize{*asked, *asked}) : std::nullopt;
  p.nextRecords.sizing = {.first = asked.value_or(0)};
}

void recordSize(Planning& p, const Group& group) {
  if (!p.status.size) return;
  JobSize& size = *p.next.size;
  Sizing& sizing = p.nextRecords.sizing;
  const int asked = *p.spec.workersAsked;
  // A job that is short of nodes gains nothing by a stop, and its scouts will say when it has room.
  const bool needsNoStop = asked == size.workers || (size.workers < size.asked && asked > size.workers);
  if (needsNoStop && std::exchange(size.asked, asked) != asked) sizing.dueSince.reset();
  const bool isDue = asked != size.asked || largerSize(p);
  sizing.dueSince = isDue ? std::optional(sizing.dueSince.value_or(p.now)) : std::nullopt;

  // shortSince outlasts the attempt, which a rank that tires of waiting can end.
  const auto isPlaced = [](const Member& m) { return m.active() && !m.pod->node.empty(); };
  if (p.spec.sizes.empty() || p.attempt.isIn<stage::Running>() || std::ranges::all_of(group, isPlaced)) {
    sizing.shortSince.reset();
  } else if (!sizing.shortSince && std::ranges::any_of(group, [&](const Member& m) { return lacksRoom(p, m); })) {
    sizing.shortSince = p.now;
  }
}

void recordResize(Planning& p, const verdict::Resize& resize) {
  Sizing& sizing = p.nextRecords.sizing;
  sizing.next = resize.workers;
  if (resize.wasAsked) {
    p.next.size->asked = resize.workers;
  } else if (resize.workers > p.status.size->workers) {
    sizing.grewAt = wholeSeconds(p.now);
  } else if (sizing.grewAt && p.now - *sizing.grewAt < kLongRun) {
    p.nextRecords.standbys.dueAt =
        wholeSeconds(p.now + exponentialDelay(kLongestStart / 2, sizing.relapses++, 4 * kLongRun));
  } else {
    sizing.relapses = 0;
  }
}

bool takeNextSize(Planning& p) {
  if (!p.status.size) return true;
  JobSize& size = *p.next.size;
  Sizing& sizing = p.nextRecords.sizing;
  const int asked = *p.spec.workersAsked;
  // After a suspension or an edit, all is tried anew. Pods that stay were made for the size that they have.
  const bool startsAnew = p.spec.suspend || (p.status.attempt > 0 && p.specEdited());
  if (!p.attempt.groupStays() && (startsAnew || size.asked != asked)) {
    sizing.next = size.asked = asked;
    sizing.shortSince.reset();
  }
  sizing.dueSince.reset();
  if (const int next = std::exchange(sizing.next, std::nullopt).value_or(size.workers); next != size.workers) {
    size.workers = next;
    sizing.shortSince.reset();
    if (p.status.attempt > 0) size.resizes = size.resizes.value_or(0) + 1;
  }
  return size.workers == p.spec.replicasOf(Role::Worker);
}

}  // namespace trainingjob
