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

int ReportSender::lookBeforeStart(int attempt, int resumeStep) {
  const PodObject& pod = *container_.pod;
  if (!pod.standsBy && attempt == pod.firstAttempt && pod.id.replica.role == Role::Chief)
    takeLook(attempt, pod.saveMemory);
  return resumeStep;
}

void ReportSender::takeLook(int attempt, const SaveMemory& memory, bool mayWrite) {
  look_ = disk_.look(*container_.pod, attempt, memory, mayWrite);
  if (!look_->restored.empty()) referee_.saveRestored();
  owesLook_ = true;
  sendNews();
}

void ReportSender::look(int attempt, const SaveMemory& memory) {
  if (container_.pod->id.replica.role != Role::Chief || lookingFor_ >= attempt || (look_ && look_->attempt > attempt))
    return;
  if (look_ && look_->attempt == attempt) {
    owesLook_ = true;
    return;
  }
  if (!disk_.isSlow()) return takeLook(attempt, memory);
  lookingFor_ = attempt;
  later(universe_, container_, 1s, 150s, [this, attempt, memory] {
    if (lookingFor_ != attempt) return;
    lookingFor_ = 0;
    if (container_.running && !stopped_ && !(look_ && look_->attempt >= attempt)) takeLook(attempt, memory);
  });
}

void ReportSender::lookAsDirected(const Directive& directive) {
  isToldToLook_ = directive.order == Directive::Order::Look;
  if (isToldToLook_) look(directive.attempt, *directive.memory);
  if (!directive.fence || directive.attempt <= fencedAttempt_) return;
  fencedAttempt_ = directive.attempt;
  later(universe_, container_, kLease, kLease + 1s, [this, attempt = directive.attempt, memory = *directive.memory] {
    if (look_ && look_->attempt > attempt) return;
    referee_.fenced(*container_.pod, attempt);
    takeLook(attempt, memory, /*mayWrite=*/script_ == nullptr || !script_->running);
    look_->afterFence = true;
  });
}

void ReportSender::setSaveStep(SaveStep step) {
  if (saveStep_ >= step) return;
  saveStep_ = step;
  sendNews();
}

std::shared_ptr<const UnreportedSaves> ReportSender::unreported() const {
  UnreportedSaves saves{.look = owesLook_ ? look_ : std::nullopt};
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
    if (timer == timer_ && !inFlight_ && container_.running && !stopped_) send();
  });
}

Vitals ReportSender::vitals() const {
  const Time now = universe_.loop.now();
  Vitals vitals{.silent = now - script_->movedAt.value_or(script_->startedAt),
                .idle = now - script_->hungAt.value_or(now),
                .cpuCores = script_->running && !script_->hungAt ? 1.0 : 0.0,
                .sharedMemory = sharedMemoryUseOf(*script_)};
  if (script_->movedAt) vitals.still = now - *script_->movedAt;
  if (process_) vitals.handlesSaveSignal = true;
  vitals.saveStep = saveStep_;
  return vitals;
}

void ReportSender::send() {
  if (!network_.reaches(container_)) return sendAfter(1s);
  // A Stop can be for an attempt that never started here, of which there is nothing to tell.
  const bool ranHere = script_ != nullptr && (!process_ || process_->attempt == script_->attempt);
  Report report = owesCheckpoint_ && ranHere ? checkpointReport(*script_, disk_) : Report{};
  if (report.checkpoint) report.checkpoint->stamp = stamp_;
  if (owesLook_ || isToldToLook_) report.look = look_;
  report.lookAdvances = isLooking();
  report.vitals = ranHere ? vitals() : Vitals{};
  report.process = process_;
  if (report.process) report.process->sentAt = universe_.loop.now();

  const Script* script = script_;
  const int savedStep = report.checkpoint ? script->step : 0;
  const auto onTaken = [this, script, savedStep, ranHere](Time arrivedAt) {
    if (ranHere) referee_.heartbeatTaken(*script, arrivedAt);
    if (savedStep > 0) referee_.checkpointAcknowledged(*script, savedStep);
  };
  const auto onOver = [this, script, savedStep, news = news_](int status) {
    inFlight_ = false;
    if (status == 200 || status == 409) {
      takenNews_ = news;
      if (news == news_) owesLook_ = false;
      if (savedStep > 0 && script == script_ && savedStep == script->step) owesCheckpoint_ = false;
    }
    if (news != news_) return sendAfter(0s);
    sendAfter(takenNews_ == news_ ? kHeartbeatInterval : 1s);
  };
  inFlight_ = true;
  network_.send(container_, {reportRoute(), formatReport(report), onTaken, onAnswer, onOver});
}

}  // namespace trainingjob::simulation
