#include "lifecycle/status/stack_requests.h"

#include "lifecycle/observe/stack_comparison.h"

namespace trainingjob {
namespace {

// Stacks are large, and go into every write of the status.
constexpr Duration kStacksKeptFor = 5min;

// Older answers say nothing of the present.
void forgetOldRequest(Planning& p) {
  std::optional<Time>& askedAt = p.nextRecords.stacksAskedAt;
  if (askedAt && p.isDue(*askedAt + 2 * kTimeToTakeStacks)) askedAt.reset();
}

}  // namespace

bool gatherStacks(Planning& p, const Group& group) {
  forgetOldRequest(p);
  if (stacksAreIn(p, group)) return true;
  if (!p.records.stacksAskedAt) p.nextRecords.stacksAskedAt = p.now;
  return p.isDue(*p.records.stacksAskedAt + kTimeToTakeStacks);
}

void answerStacksRequest(Planning& p, const Group& group) {
  std::optional<StackRecord>& record = p.next.stacks;
  const bool runs = p.attempt.isIn<stage::Running, stage::Completing>() && !p.status.finished();
  if (!p.job.stacksRequest.empty() && (!record || record->request != p.job.stacksRequest)) {
    if (runs && !gatherStacks(p, group)) return;
    record = compareStacks(p, group).record;
    record->request = p.job.stacksRequest;
    p.nextRecords.stacksAskedAt.reset();
  }
  forgetOldRequest(p);
  if (record && !record->groups.empty() && p.isDue(record->time + kStacksKeptFor)) record->groups.clear();
}

}  // namespace trainingjob
