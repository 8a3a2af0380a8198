#include "lifecycle/stages/history.h"

#include "base/text.h"
#include "lifecycle/status/redone_losses.h"
#include "progress/goodput.h"
#include "progress/history.h"

namespace trainingjob {
namespace {

constexpr std::size_t kMaxHistoryMessageBytes = 200;

// The chief counts from the last save that it saw, which must be the one that the job goes on from.
Step unsavedStepsOf(const Situation& s) {
  const auto* heard = s.seen.progress.heartbeatOf(s.spec.chief());
  if (heard == nullptr || !heard->vitals.unsaved || s.seen.progress.attempt() != s.status.attempt) return std::nullopt;
  const auto& [count, savedAt] = *heard->vitals.unsaved;
  const auto& saved = s.status.checkpoint;
  const bool isThatSave =
      savedAt ? saved && saved->stamp && saved->stamp->modified == *savedAt : saved == s.attempt.run.givenCheckpoint;
  return isThatSave ? Step(count) : std::nullopt;
}

Explanation whyAttemptEnded(const Planning& p) {
  if (p.attempt.failed() && !p.status.failures.empty()) {
    const Failure& failure = p.status.failures.back();
    return {nameOf(failure.cause), failure.replica.name() + ": " + failure.message};
  }
  if (p.attempt.stop() != nullptr) return {nameOf(p.attempt.stop()->reason), p.attempt.stop()->message};
  const Condition* failed = p.status.condition("Failed");
  return failed != nullptr ? Explanation{failed->reason, failed->message} : Explanation{"Succeeded", ""};
}

}  // namespace

void recordAttempt(Planning& p) {
  auto& history = p.next.history;
  if (p.status.attempt == 0 || (!history.empty() && history.back().attempt == p.status.attempt)) return;
  const Explanation why = whyAttemptEnded(p);
  AttemptRecord record = recordOfAttempt(p.status, p.now);
  record.unsavedSteps = unsavedStepsOf(p);
  record.reason = why.reason;
  record.message = printable(why.message, kMaxHistoryMessageBytes);
  history.push_back(std::move(record));
  rememberLosses(p);
  if (history.size() <= kMaxAttemptsKept) return;
  const auto costs = costsOfAttempts(p.status, p.now);
  for (const auto& [part, time] : costs.front().parts) p.nextRecords.goodput.lostBeforeHistory[part] += time;
  history.erase(history.begin());
}

void forgetUnsavedSteps(Planning& p) {
  if (!p.status.history.empty()) p.next.history.back().unsavedSteps.reset();
}

void closeGoodputAccount(Planning& p) {
  p.nextRecords.goodput = goodputAfterAttempt(p.status, p.now);
  p.nextAttempt.pods.placedTime.reset();
}

}  // namespace trainingjob
