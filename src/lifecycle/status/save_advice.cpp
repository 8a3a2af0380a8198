#include "lifecycle/status/save_advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace trainingjob {
namespace {

constexpr int kFewestFailuresToGoBy = 2;

// Each interval pays for one save, and each failure redoes half an interval.
double percentLost(double save, double interval, double betweenFailures) {
  return 100 * std::min(1.0, save / interval + interval / (2 * betweenFailures));
}

void noteWhetherItCanBeAsked(Planning& p) {
  const auto& heard = p.seen.progress.heartbeats();
  const bool runs = p.attempt.isIn<stage::Running>() && !p.status.finished();
  if (runs && heard.empty()) return;
  const bool can =
      runs && std::ranges::any_of(heard, [](const auto& entry) { return entry.second.vitals.savesOnRequest; });
  p.next.savesOnRequest = can ? std::optional(true) : std::nullopt;
  // By then the trainer has shown itself. A job that has only a loading bar so far has not been steady for long.
  const bool trains = runs && p.seen.progress.hasNumbers() && p.seen.progress.steadyFor(p.now) > kLongestOutage;
  if (p.spec.checkpoint.every && !can && trains && !p.status.holds("CheckpointWarning")) {
    const char* message =
        "spec.checkpoint.everySeconds has no effect, since no Transformers or Lightning trainer that saves is running";
    p.setCondition("CheckpointWarning", true, "CannotAsk", message);
    p.warn("CannotAsk", message);
  }
}

}  // namespace

void adviseOnSaves(Planning& p) {
  noteWhetherItCanBeAsked(p);
  const Status& status = p.status;
  const auto &last = status.checkpoint, &before = status.previousCheckpoint;
  const auto* chief = p.seen.progress.heartbeatOf(p.spec.chief());
  const int failures = status.restarts - status.records.recovery.plannedStops;
  if (!p.attempt.isIn<stage::Running>() || failures < kFewestFailuresToGoBy || !p.attempt.pods.placedTime) return;
  if (!last || !before || before->attempt != status.attempt || chief == nullptr || !chief->vitals.savePause) return;
  if (status.advice && last == p.job.status.checkpoint) return;

  const auto seconds = [](Duration span) { return std::max(1s, std::chrono::round<Seconds>(span)); };
  const Duration pause = std::clamp<Duration>(*chief->vitals.savePause, 100ms, 24h);
  const Seconds interval = seconds(last->time - before->time);
  const Seconds betweenFailures =
      seconds((status.records.goodput.heldSeconds + (last->time - *p.attempt.pods.placedTime)) / failures);
  const double save = toSeconds(pause), mean = toSeconds(betweenFailures);
  // Young and Daly: the root of twice the time to save, times the mean time between failures.
  const Seconds best(std::max(1L, std::lround(std::sqrt(2 * save * mean))));
  p.next.advice = {
      static_cast<int>(pause.count()), interval, betweenFailures, best,
      fmt::format("A save every {} costs {:.1f}% of the job's time; one every {} would cost {:.1f}%. A save holds "
                  "training up for {:.1f}s, and the job fails about every {}",
                  formatDuration(interval), percentLost(save, toSeconds(interval), mean), formatDuration(best),
                  percentLost(save, toSeconds(best), mean), save, formatDuration(betweenFailures))};
  if (status.savesOnRequest)
    p.next.advice->message += fmt::format(". For that, set spec.checkpoint.everySeconds: {}", best.count());
}

}  // namespace trainingjob
