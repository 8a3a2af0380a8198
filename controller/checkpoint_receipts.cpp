#include "controller/checkpoint_receipts.h"

#include "api/timing.h"
#include "checkpoints/series.h"

namespace trainingjob {

void CheckpointReceipts::await(Checkpoint checkpoint, std::function<void(Stored)> done) {
  waiters_.push_back({std::move(checkpoint), context_.loop.uptime() + kTimeToAnswerUnderLoad, std::move(done)});
}

void CheckpointReceipts::answer(const Job& job, bool jobIsGone, bool isBeingWritten) {
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    const Duration left = waiter.deadline - context_.loop.uptime();
    const auto& stored = job.status.checkpoint;
    // A write under way may put an older save of this attempt in the place of an earlier attempt's.
    if (!supersedes(waiter.checkpoint, stored) && !(isBeingWritten && stored->attempt < waiter.checkpoint.attempt)) {
      waiter.done(Stored::Yes);
    } else if (jobIsGone) {
      waiter.done(Stored::JobGone);
    } else if (waiter.checkpoint.attempt != job.status.attempt) {
      waiter.done(Stored::AttemptOver);
    } else if (left <= 0s) {
      waiter.done(Stored::NotYet);
    } else {
      context_.queue.addAfter(job.key(), left);
      waiters_.push_back(std::move(waiter));
    }
  }
}

}  // namespace trainingjob
