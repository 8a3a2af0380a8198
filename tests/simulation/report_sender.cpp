#include "report_sender.h"

namespace trainingjob::simulation {

SharedMemoryUse sharedMemoryUseOf(const Script& script) {
  const std::int64_t size = script.pod().sharedMemory;
  return {script.filledSharedMemory ? size : 0, size};
}

void ReportSender::follow(Script& script) {
  script_ = &script;
  owesCheckpoint_ = false;
  saveStep_.reset();
  if (script.role() == Role::Chief) disk_.startWatching(script);
  script.onSave = [this](bool isReportedByScript) {
    const auto stamp = disk_.seeSave(*script_);
    if (!stamp || isReportedByScript) return;
    stamp_ = *stamp;
    owesCheckpoint_ = true;
    sendNews();
  };
  sendAfter(0s);
}

void ReportSender::setProcess(ProcessReport process) {
  process_ = std::move(process);
  sendNews();
}

void ReportSender::scanAtOnce(int attempt, const SaveMemory& memory) {
  if (container_.pod->id.replica.role == Role::Chief) takeScan(attempt, memory);
}

void ReportSender::takeScan(int attempt, const SaveMemory& memory, bool mayWrite) {
  scanResult_ = disk_.scan(*container_.pod, attempt, memory, mayWrite);
  if (!scanResult_->restored.empty()) referee_.count("saves put back");
  owesScan_ = true;
  sendNews();
}

void ReportSender::scan(int attempt, const SaveMemory& memory) {
  if (container_.pod->id.replica.role != Role::Chief || scanningFor_ >= attempt ||
      (scanResult_ && scanResult_->attempt > attempt))
    return;
  if (scanResult_ && scanResult_->attempt == attempt) {
    owesScan_ = true;
    return;
  }
  if (!disk_.isSlow()) return takeScan(attempt, memory);
  scanningFor_ = attempt;
  later(universe_, container_, 1s, 150s, [this, attempt, memory] {
    if (scanningFor_ != attempt) return;
    scanningFor_ = 0;
    if (container_.running && !(scanResult_ && scanResult_->attempt >= attempt)) takeScan(attempt, memory);
  });
}

void ReportSender::scanAsDirected(const Directive& directive) {
  isToldToScan_ = directive.order == Directive::Order::Scan;
  if (isToldToScan_) scan(directive.attempt, *directive.memory);
  if (!directive.fence || directive.attempt <= fencedAttempt_) return;
  fencedAttempt_ = directive.attempt;
  later(universe_, container_, kLease, kLease + 1s, [this, attempt = directive.attempt, memory = *directive.memory] {
    if (scanResult_ && scanResult_->attempt > attempt) return;
    referee_.fenced(*container_.pod, attempt);
    takeScan(attempt, memory, /*mayWrite=*/script_ == nullptr || !script_->running);
    scanResult_->afterFence = true;
  });
}

void ReportSender::setSaveStep(SaveStep step) {
  if (saveStep_ >= step) return;
  saveStep_ = step;
  sendNews();
}

std::shared_ptr<const UnreportedSaves> ReportSender::unreported() const {
  UnreportedSaves saves{.scanResult = owesScan_ ? scanResult_ : std::nullopt};
  if (owesCheckpoint_)
    saves.checkpoint = {disk_.pathOf(script_->step), script_->step, script_->attempt, Time(), stamp_};
  return std::make_shared<const UnreportedSaves>(std::move(saves));
}

void ReportSender::sendNews() {
  ++news_;
  sendAfter(0s);
}

void ReportSender::sendAfter(Duration delay) {
  later(universe_, container_, delay, delay, [this, timer = ++timer_] {
    if (timer == timer_ && !inFlight_ && container_.running) send();
  });
}

Vitals ReportSender::vitals() const {
  const Time now = universe_.loop.now();
  Vitals vitals{.silent = now - script_->movedAt.value_or(script_->startedAt),
                .idle = now - script_->hungAt.value_or(now),
                .cpuCores = script_->running && !script_->hungAt ? 1.0 : 0.0,
                .sharedMemory = sharedMemoryUseOf(*script_)};
  if (script_->movedAt) vitals.still = now - *script_->movedAt;
  vitals.blocked = vitals.idle;
  vitals.handlesSaveSignal = true;
  vitals.saveStep = saveStep_;
  return vitals;
}

void ReportSender::send() {
  if (!network_.reaches(container_)) return sendAfter(1s);
  // A Stop can be for an attempt that never started here, of which there is nothing to tell.
  const bool ranHere = script_ != nullptr && (!process_ || process_->attempt == script_->attempt);
  Report report = owesCheckpoint_ && ranHere ? checkpointReport(*script_, disk_) : Report{};
  if (report.checkpoint) report.checkpoint->stamp = stamp_;
  if (owesScan_ || isToldToScan_) report.scanResult = scanResult_;
  report.scanAdvances = isScanning();
  report.vitals = ranHere ? vitals() : Vitals{};
  report.process = process_;
  if (report.process) report.process->sentAt = universe_.loop.now();

  const Script* script = script_;
  const int savedStep = report.checkpoint ? script->step : 0;
  const auto onTaken = [this, script, savedStep, ranHere](Time arrivedAt) {
    if (ranHere) referee_.heartbeatTaken(*script, arrivedAt);
    if (savedStep > 0) {
      referee_.checkpointAcknowledged(*script, savedStep);
      referee_.chiefDirected(script->pod());
    }
  };
  const auto onOver = [this, script, savedStep, news = news_](int status) {
    inFlight_ = false;
    if (status == 200 || status == 409) {
      takenNews_ = news;
      if (news == news_) owesScan_ = false;
      if (savedStep > 0 && script == script_ && savedStep == script->step) owesCheckpoint_ = false;
    }
    if (news != news_) return sendAfter(0s);
    sendAfter(takenNews_ == news_ ? kHeartbeatInterval : 1s);
  };
  inFlight_ = true;
  network_.send(container_, {reportRoute(), formatReport(report), onTaken, onAnswer, onOver});
}

}  // namespace trainingjob::simulation
