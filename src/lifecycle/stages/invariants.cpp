#include "lifecycle/stages/invariants.h"

#include <algorithm>

#include "api/names.h"

namespace trainingjob {

const char* brokenInvariant(const Status& status) {
  const Records& records = status.records;
  const Attempt& attempt = records.attempt;
  const Stop* stop = attempt.stop();
  const auto isNew = [&](const auto& entry) { return entry.second.attempt >= status.attempt; };
  const std::initializer_list<std::pair<bool, const char*>> faults{
      {(status.attempt == 0) != (attempt.isIn<stage::Waiting>() && stop == nullptr),
       "only a job that has had no attempt waits without a stop"},
      {attempt.isIn<stage::Provisioning>() && attempt.run.runningTime, "an attempt that has run is still provisioning"},
      {attempt.isIn<stage::Running, stage::Saving>() && (!attempt.run.runningTime || attempt.run.awaitsScan()),
       "an attempt runs that has not started"},
      {stop != nullptr && attempt.pods.allCreated, "a stopped attempt still counts on all its pods"},
      {attempt.failed() && (status.failures.empty() || status.failures.back().attempt != status.attempt),
       "an attempt was stopped for a failure that is not its last"},
      {stop != nullptr && !stop->podsStay.empty() && !stop->groupStays, "pods stay without their group"},
      {std::ranges::any_of(attempt.pods.kept, isNew), "an attempt has kept a pod of its own"},
      {records.sizing.next && attempt.active(), "an attempt goes on, though its size is to change"},
      {!std::ranges::is_sorted(records.standbys.pods, {}, podOf), "the standbys are out of order"},
      {status.finished() && !records.standbys.pods.empty(), "a finished job keeps standbys"},
      {status.phase == Phase::Succeeded && !attempt.isIn<stage::Completing>(), "a job succeeded without completing"}};
  const auto* fault = std::ranges::find(faults, true, &std::pair<bool, const char*>::first);
  return fault != faults.end() ? fault->second : nullptr;
}

}  // namespace trainingjob
