#include "supervisor/report_sender.h"

#include <algorithm>
#include <cmath>

namespace trainingjob {
namespace {

constexpr Duration kNewsInterval = 1s;
constexpr Duration kFlushRetryInterval = 250ms;
// How late the controller may have heard of another replica's step.
constexpr Duration kHearsayDelay = kHeartbeatInterval + 1s;

bool sameMetrics(const std::map<std::string, double>& a, const std::map<std::string, double>& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && (x.second == y.second || (std::isnan(x.second) && std::isnan(y.second)));
  });
}

}  // namespace

void ReportSender::noteOutput(const ParsedProgress& parsed, Time notBefore) {
  const std::lock_guard lock(mutex_);
  spokeAt_ = steadyNow();
  if (parsed.moves != parsed_.moves) movedAt_ = spokeAt_;
  if (parsed.steps != parsed_.steps) lastStep_ = {notBefore, parsed.step};
  const bool hadNews = hasNews();
  if (parsed.step != parsed_.step || parsed.totalSteps != parsed_.totalSteps ||
      !sameMetrics(parsed.metrics, parsed_.metrics)) {
    ++version_;
  }
  parsed_ = parsed;
  if (hasNews() && !hadNews) changed_.notify_all();
}

void ReportSender::noteMove() {
  const std::lock_guard lock(mutex_);
  movedAt_ = steadyNow();
}

void ReportSender::noteCheckpoint(ReportedCheckpoint checkpoint) {
  const std::lock_guard lock(mutex_);
  checkpoint_ = std::move(checkpoint);
  changed_.notify_all();
}

std::optional<LastStep> ReportSender::lastStep() {
  const std::lock_guard lock(mutex_);
  return lastStep_;
}

double ReportSender::cpuCores() {
  const std::lock_guard lock(mutex_);
  return vitals_.cpuCores;
}

SteadyTime ReportSender::dueAt() const {
  if (!hasNews()) return sentAt_ + kHeartbeatInterval;
  if (flushing_) return sentAt_ + (failing_ ? kFlushRetryInterval : 0s);
  if (checkpoint_) return sentAt_ + kNewsInterval;
  return sentAt_ + (followed_ && !failing_ ? kNewsInterval : kHeartbeatInterval);
}

Report ReportSender::compose() {
  Report report{.checkpoint = checkpoint_, .vitals = vitals_};
  // Only as news: a replica that repeated a stale step would keep the others from being believed.
  if (sentVersion_ != version_) {
    report.step = parsed_.step;
    report.totalSteps = parsed_.totalSteps;
    report.metrics = parsed_.metrics;
  }
  if (movedAt_) report.vitals->still = since(*movedAt_);
  report.vitals->silent = since(spokeAt_);
  report.vitals->lastError = parsed_.lastError;
  return report;
}

void ReportSender::readAnswer(const ReportClient::Answer& answer, const Report& sent, std::uint64_t version) {
  // Any other refusal would only be repeated.
  failing_ = answer.status == 0 || answer.status == 429 || answer.status >= 500;
  if (failing_) return;
  sentVersion_ = version;
  if (checkpoint_ == sent.checkpoint) checkpoint_.reset();
  const ReportAnswer heard = parseAnswer(answer.body);
  followed_ = heard.followed;
  if (!heard.sinceStep) return;
  const Time notBefore = wallNow() - *heard.sinceStep - kHearsayDelay;
  if (!lastStep_ || notBefore > lastStep_->notBefore) lastStep_ = {notBefore, parsed_.step};
}

void ReportSender::run() {
  std::unique_lock lock(mutex_);
  for (;;) {
    while (steadyNow() < dueAt()) changed_.wait_until(lock, dueAt());
    Vitals measured = vitals_;
    lock.unlock();
    meter_.measure(measured);
    lock.lock();
    vitals_ = measured;
    const Report report = compose();
    const std::uint64_t version = version_;
    lock.unlock();
    const ReportClient::Answer answer = client_.post(formatReport(report));
    lock.lock();
    readAnswer(answer, report, version);
    sentAt_ = steadyNow();
    changed_.notify_all();
  }
}

void ReportSender::flush(Duration forCheckpoint, Duration forProgress) {
  std::unique_lock lock(mutex_);
  flushing_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, checkpoint_ ? forCheckpoint : forProgress, [this] { return !hasNews(); });
}

}  // namespace trainingjob
