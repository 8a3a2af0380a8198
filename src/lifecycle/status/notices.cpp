#include "lifecycle/status/notices.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "lifecycle/observe/pods.h"
#include "lifecycle/policy/restart_policy.h"

namespace trainingjob {
namespace {

constexpr std::size_t kMaxNoticesWaiting = 8;
// To be created, placed and pulled, and to try for a minute.
constexpr Duration kTimeToPost = kLongestStart / 2;

void queueNotice(Planning& p, Occasion occasion, const std::string& news) {
  const auto& wanted = p.spec.notify.events;
  if (wanted && std::ranges::count(*wanted, occasion) == 0) return;
  auto& waiting = p.nextRecords.notices.waiting;
  // The first may be on its way, and the newest matters most.
  if (waiting.size() >= kMaxNoticesWaiting) waiting.erase(waiting.begin() + 1);
  waiting.push_back(printable(fmt::format("TrainingJob {} {}", p.job.key(), news), kMaxMessageBytes));
}

void queueNotices(Planning& p) {
  const Status& before = p.job.status;
  if (p.status.holds("Stalled") && !before.holds("Stalled"))
    queueNotice(p, Occasion::Stalled, "has stalled. " + p.status.condition("Stalled")->message);
  if (p.status.restarts > before.restarts) {
    queueNotice(p, Occasion::Restarted,
                fmt::format("restarts (restart {}). {}", p.status.restarts, describe(p.status.failures.back())));
  }
  if (before.finished() || !p.status.finished()) return;
  const std::string took = formatDuration(p.now - p.status.startTime.value_or(p.now));
  if (p.status.phase == Phase::Failed)
    return queueNotice(p, Occasion::Failed, "failed after " + took + ". " + p.status.condition("Failed")->message);
  const std::string& summary = p.status.progressSummary;
  queueNotice(p, Occasion::Succeeded, "succeeded after " + took + (summary.empty() ? "" : ": " + summary));
}

// Empty while the first notice is on its way, and an empty text once it is posted. Otherwise why it is given up.
std::optional<std::string> outcomeOfNotice(const Planning& p, const Pod* pod) {
  const Notices& notices = p.records.notices;
  if (const Exit* exit = pod != nullptr ? exitOfHelper(*pod) : nullptr)
    return exit->code == 0 ? "" : "it failed: " + exit->message;
  // It may have posted, so no other takes its place.
  if (pod != nullptr ? pod->terminal || pod->deleted() : notices.created) return "its pod was lost";
  // It could hold the share of a quota that a replica needs.
  if (pod != nullptr && p.seen.createError && !p.result.replicas.create.empty())
    return "its pod made room for the replicas";
  if (!notices.since || !p.reached(*notices.since + kTimeToPost)) return std::nullopt;
  if (pod != nullptr && pod->obstacle) return "its pod cannot start: " + pod->obstacle->message;
  return p.seen.noticeCreateError ? p.seen.noticeCreateError->message : "its pod did not finish in time";
}

const Pod* currentNotifier(const Planning& p) {
  const auto found = p.seen.noticePods.find(notifierPod(p.records.notices.done));
  return found != p.seen.noticePods.end() ? &found->second : nullptr;
}

void postFirstNotice(Planning& p) {
  Notices& notices = p.nextRecords.notices;
  if (notices.waiting.empty()) return;
  const Pod* pod = currentNotifier(p);
  if (const auto outcome = outcomeOfNotice(p, pod)) {
    if (!outcome->empty()) p.warn("NotifyFailed", "A notice may not have been posted, because " + *outcome);
    notices.waiting.erase(notices.waiting.begin());
    notices = {std::move(notices.waiting), notices.done + 1};
    return postFirstNotice(p);
  }
  notices.created |= pod != nullptr;
  if (!notices.since) notices.since = wholeSeconds(p.now);
  const bool replicasComeFirst = !p.result.replicas.create.empty();
  if (!notices.created && !replicasComeFirst) p.result.notifiers.create.push_back(notifierPod(notices.done));
  p.wakeAt(*notices.since + kTimeToPost);
}

}  // namespace

void planNotices(Planning& p) {
  Notices& notices = p.nextRecords.notices;
  if (!p.spec.notify.secretName.empty()) {
    queueNotices(p);
    postFirstNotice(p);
  } else if (!notices.waiting.empty()) {
    notices = {.done = notices.done + 1};
  }
  for (const auto& [id, pod] : p.seen.noticePods) {
    if (id == notifierPod(notices.done) && !notices.waiting.empty()) continue;
    if (pod.gone) p.result.notifiers.forget.push_back(id);
    if (!pod.deleted()) p.result.notifiers.remove.push_back({id});
  }
}

}  // namespace trainingjob
