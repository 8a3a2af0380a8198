#include "controller/checkpoint_receipts.h"

#include "progress/checkpoints.h"

namespace trainingjob {
namespace {

constexpr Duration kLongestCheckpointWait = 10s;

}  // namespace

void CheckpointReceipts::await(Checkpoint checkpoint, std::function<void(Stored)> done) {
  waiters_.push_back({std::move(checkpoint), context_.loop.uptime() + kLongestCheckpointWait, std::move(done)});
}

void CheckpointReceipts::answer(const Job& job, bool jobIsGone) {
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    const Duration left = waiter.deadline - context_.loop.uptime();
    if (!supersedes(waiter.checkpoint, job.status.checkpoint)) {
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
