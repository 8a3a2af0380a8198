#pragma once

#include <functional>
#include <memory>

#include "base/token_bucket.h"
#include "controller/context.h"

namespace trainingjob {

// Stores one job's status, one write at a time, and no more often than a change is worth. Whenever it puts a write
// off, it has the job planned again later.
class StatusWriter : public std::enable_shared_from_this<StatusWriter> {
 public:
  explicit StatusWriter(Context& context) : context_(context) {}

  bool busy() const { return writing_; }
  bool isDue(const Job& job, const Status& planned);
  // An uptime. New steps are not written before it.
  Duration progressDueAt() const { return progressDueAt_; }
  // The first steps of an attempt are shown at once.
  void beginAttempt() { progressDueAt_ = {}; }

  // `done` gets the job as it was stored, or nothing if it was not. It is not called if the write is put off.
  void write(const std::shared_ptr<const Job>& job, const Status& status, std::function<void(std::optional<Job>)> done);

 private:
  Duration turnToWriteProgress();
  std::optional<Job> readAnswer(const Job& planned, const kube::Response& response);

  Context& context_;
  bool writing_ = false;
  Duration wroteAt_{};
  Duration progressDueAt_{};
  std::optional<Duration> progressTurn_;
  std::optional<Duration> givesWayUntil_;
  // A flood of checkpoints must not become a flood of writes.
  TokenBucket writes_{10, 50};
};

}  // namespace trainingjob
