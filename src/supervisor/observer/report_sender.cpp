#include "supervisor/observer/report_sender.h"

#include <algorithm>
#include <cmath>

#include "api/timing.h"
#include "supervisor/records/record_progress.h"

namespace trainingjob {
namespace {

constexpr Duration kFlushRetryInterval = 250ms;
// How late the controller may have heard of another replica's step.
constexpr Duration kHearsayDelay = kHeartbeatInterval + 1s;
// The controller takes up to 10 s to store a checkpoint.
constexpr Duration kLongestReport = 14s;
constexpr Duration kCutOffAfter = 15s;
constexpr Duration kCutOffNoticeInterval = 10s;
constexpr Duration kLongestTrustInBusy = 2h;

bool sameMetrics(const std::map<std::string, double>& a, const std::map<std::string, double>& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && (x.second == y.second || (std::isnan(x.second) && std::isnan(y.second)));
  });
}

Report stamped(Report report) {
  if (report.process) report.process->sentAt = wallNow();
  return report;
}

// These say nothing of the report itself. A token can be renewed, and a new leader may not know the pod yet.
bool isWorthRepeating(const net::Response& answer) {
  return answer.transient() || answer.status == net::kRedirect || answer.status == net::kUnauthorized ||
         answer.status == net::kForbidden;
}

}  // namespace

ReportSender::ReportSender(ReportClient client, DirectiveInbox* inbox, SharedState& shared, VitalsMeter meter)
    : client_(std::move(client)), inbox_(inbox), shared_(shared), meter_(std::move(meter)) {
  // From the observer that this one takes over from.
  if (shared_.lastStepNotBefore.load() != Time()) lastStep_ = {shared_.lastStepNotBefore};
}

void ReportSender::noteStep(Time notBefore) {
  if (lastStep_) notBefore = std::max(notBefore, lastStep_->notBefore);
  if (!firstStepNotBefore_) firstStepNotBefore_ = notBefore;
  lastStep_ = {notBefore, parsed_.step};
  shared_.lastStepNotBefore = notBefore;
}

void ReportSender::noteProgress() {
  ParsedProgress parsed = records::combine(printed_, recorded_);
  if (parsed.moves != parsed_.moves) movedAt_ = steadyNow();
  const bool hadNews = hasNews();
  if (parsed.step != parsed_.step || parsed.totalSteps != parsed_.totalSteps ||
      !sameMetrics(parsed.metrics, parsed_.metrics) || parsed.numbers.divergence() != parsed_.numbers.divergence()) {
    ++version_;
  }
  parsed_ = std::move(parsed);
  if (hasNews() && !hadNews) changed_.notify_all();
}

void ReportSender::noteOutput(const ParsedProgress& parsed, Time stepNotBefore, Time finiteNotBefore) {
  const std::lock_guard lock(mutex_);
  spokeAt_ = steadyNow();
  const bool hasStepped = parsed.steps != printed_.steps;
  if (parsed.numbers.hasReadings()) lastFiniteAt_ = finiteNotBefore;
  printed_ = parsed;
  noteProgress();
  if (!hasStepped) return;
  noteStep(stepNotBefore);
  saveTimer_.noteStep(wallNow());
}

// Records are written out late, so they do not show that training went on after a save.
void ReportSender::noteRecords(const ParsedProgress& recorded) {
  const std::lock_guard lock(mutex_);
  // TensorBoard's writer holds its events for up to two minutes.
  if (!printed_.numbers.hasReadings() && recorded.numbers.finiteReadings() != recorded_.numbers.finiteReadings())
    lastFiniteAt_ = wallNow() - 2 * kLongestOutage;
  recorded_ = recorded;
  noteProgress();
}

void ReportSender::noteMove() {
  const std::lock_guard lock(mutex_);
  movedAt_ = steadyNow();
}

void ReportSender::noteCheckpoint(ReportedCheckpoint checkpoint) {
  const std::lock_guard lock(mutex_);
  if (checkpoint.stamp) saveTimer_.noteSave(lastSavedAt_.emplace(checkpoint.stamp->modified));
  checkpoint_ = std::move(checkpoint);
  changed_.notify_all();
}

void ReportSender::sendAtOnce() {
  isUrgent_ = true;
  hurry_.ring();
  changed_.notify_all();
}

void ReportSender::noteScan(ScanResult scanResult) {
  const std::lock_guard lock(mutex_);
  scanResult_ = std::move(scanResult);
  scanIsNews_ = true;
  sendAtOnce();
}

void ReportSender::noteStorage(std::string trouble, bool scanAdvances) {
  const std::lock_guard lock(mutex_);
  storageTrouble_ = std::move(trouble);
  scanAdvances_ = scanAdvances;
}

void ReportSender::noteWriterFinished() {
  const std::lock_guard lock(mutex_);
  writerFinished_ = true;
}

void ReportSender::noteGoodSave(const SeenSave& save) {
  const std::lock_guard lock(mutex_);
  goodSave_ = {save.path, save.step, save.attempt, save.stamp.modified, save.stamp};
  ++version_;
  sendAtOnce();
}

void ReportSender::noteLeftRank(std::optional<int> rank) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(leftRank_, rank) != rank) sendAtOnce();
}

void ReportSender::countUnsavedSteps() {
  const std::string stepTimes = shared_.hook.read(HookFile::Steps);
  const std::lock_guard lock(mutex_);
  const auto count = stepsAfter(lastSavedAt_.value_or(Time()), stepTimes);
  if (!count) return;
  unsaved_ = {*count, lastSavedAt_};
  ++version_;
}

void ReportSender::noteSaving(bool saving) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(saving_, saving) != saving) sendAtOnce();
}

void ReportSender::noteMirror(const MirrorVitals& mirror) {
  const std::lock_guard lock(mutex_);
  const MirrorVitals before = std::exchange(mirror_, mirror);
  if (before.holdsCommand || before.holdsPod) mirrorHeldAt_ = steadyNow();
  // Other pods, a stop or the plugin may be waiting for these.
  const auto gist = [](const MirrorVitals& each) {
    return std::tuple(each.round.number, each.bytesBehind > 0, each.holdsPod, each.awaitsPickUp, each.trouble.empty());
  };
  if (gist(before) != gist(mirror)) sendAtOnce();
}

bool ReportSender::noteSavesBeforeStop(bool saves) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(savesBeforeStop_, saves) != saves) sendAtOnce();
  return saves || othersSave_;
}

void ReportSender::noteSaveStep(SaveStep step) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(saveStep_, step) != step) sendAtOnce();
}

void ReportSender::noteProcess(ProcessReport process, int stoppedThrough) {
  const std::lock_guard lock(mutex_);
  if (process_ == process && stoppedThrough_ == stoppedThrough) return;
  process_ = std::move(process);
  stoppedThrough_ = stoppedThrough;
  hurry_.ring();
  changed_.notify_all();
}

std::optional<checkpoints::LastStep> ReportSender::lastStep() {
  const std::lock_guard lock(mutex_);
  if (!lastStep_) return std::nullopt;
  return checkpoints::LastStep{lastStep_->notBefore, lastStep_->step, !parsed_.numbers.divergence(), lastFiniteAt_};
}

std::optional<Time> ReportSender::firstStepNotBefore() {
  const std::lock_guard lock(mutex_);
  return firstStepNotBefore_;
}

std::optional<Divergence> ReportSender::datedDivergence() const {
  std::optional<Divergence> divergence = parsed_.numbers.divergence();
  if (!divergence) return divergence;
  divergence->attempt = shared_.attempt;
  divergence->lastFiniteTime = lastFiniteAt_.value_or(Time());
  return divergence;
}

std::optional<Divergence> ReportSender::divergence() {
  const std::lock_guard lock(mutex_);
  return datedDivergence();
}

double ReportSender::cpuCores() {
  const std::lock_guard lock(mutex_);
  return vitals_.cpuCores;
}

bool ReportSender::holdsCheckpoint() {
  const std::lock_guard lock(mutex_);
  return checkpoint_.has_value();
}

std::shared_ptr<const UnreportedSaves> ReportSender::unreportedSaves(int attempt) {
  const std::lock_guard lock(mutex_);
  if (!checkpoint_ && !scanIsNews_ && !writerFinished_) return nullptr;
  UnreportedSaves saves{.scanResult = scanIsNews_ ? scanResult_ : std::nullopt, .writerFinished = writerFinished_};
  if (checkpoint_) saves.checkpoint = {checkpoint_->path, checkpoint_->step, attempt, Time(), checkpoint_->stamp};
  return std::make_shared<const UnreportedSaves>(std::move(saves));
}

bool ReportSender::isStuck() {
  const std::lock_guard lock(mutex_);
  return sendingSince_ && since(*sendingSince_) > kLongestOutage;
}

bool ReportSender::takeCutOffNotice() {
  const std::lock_guard lock(mutex_);
  // A script that prints no steps may send them in reports of its own, which are lost too. But a hang can be busy as
  // well.
  const bool seemsBusy = !movedAt_ && vitals_.idle < kCutOffNoticeInterval && since(takenAt_) < kLongestTrustInBusy;
  const bool goesOn = movedAt_ > std::max(takenAt_, cutOffNoticeAt_) || seemsBusy;
  if (!goesOn || since(takenAt_) < kCutOffAfter || since(cutOffNoticeAt_) < kCutOffNoticeInterval) return false;
  cutOffNoticeAt_ = steadyNow();
  return true;
}

// A report is of one attempt, so our own attempt's checkpoint has to be taken before a later one can be named.
std::optional<ProcessReport> ReportSender::processToReport() const {
  if (!process_ || stoppedThrough_ <= process_->attempt || checkpoint_) return process_;
  return ProcessReport{.attempt = stoppedThrough_, .state = ProcessReport::State::Stopped};
}

SteadyTime ReportSender::dueAt() const {
  const auto process = processToReport();
  if (process != sentProcess_ || isUrgent_) return sentAt_;
  if (process != takenProcess_ && !flushing_) return resendProcessAt_;
  if (!hasNews()) return sentAt_ + kHeartbeatInterval;
  if (flushing_) return sentAt_ + (failing_ ? kFlushRetryInterval : 0s);
  if (checkpoint_ || scanIsNews_) return sentAt_ + kCheckInterval;
  return sentAt_ + (followed_ && !failing_ ? kCheckInterval : kHeartbeatInterval);
}

Report ReportSender::compose() {
  Report report{.checkpoint = checkpoint_,
                .vitals = vitals_,
                .process = processToReport(),
                .scanAdvances = scanAdvances_,
                .storageTrouble = storageTrouble_};
  // A controller that took the scan may have been replaced before it stored its choice.
  const auto directive = inbox_ != nullptr ? inbox_->lastSeen() : std::nullopt;
  if (scanIsNews_ || (directive && directive->order == Directive::Order::Scan)) report.scanResult = scanResult_;
  if (report.process != process_) {
    report.vitals = {.sharedMemory = vitals_.sharedMemory};
    return report;
  }
  // Only as news: a replica that repeated a stale step would keep the others from being believed.
  if (sentVersion_ != version_) {
    report.step = parsed_.step;
    report.totalSteps = parsed_.totalSteps;
    report.metrics = parsed_.metrics;
  }
  if (movedAt_) report.vitals->still = since(*movedAt_);
  report.vitals->silent = std::max(since(spokeAt_), meter_.ranks().asleepFor());
  report.vitals->leftRank = leftRank_;
  if (parsed_.numbers.finiteReadings() > 0 && lastFiniteAt_) report.vitals->sinceFinite = wallNow() - *lastFiniteAt_;
  report.vitals->divergence = datedDivergence();
  report.vitals->goodSave = goodSave_;
  report.vitals->trail = parsed_.trail;
  report.vitals->unsaved = unsaved_;
  report.vitals->lastError = parsed_.lastError;
  report.vitals->savesBeforeStop = savesBeforeStop_ || mirror_.holdsPod;
  report.vitals->frozen = shared_.frozen;
  report.vitals->mirror = mirror_;
  if (mirror_.holdsCommand || mirror_.holdsPod) mirrorHeldAt_ = steadyNow();
  if (mirrorHeldAt_) report.vitals->mirror.sinceHeld = std::chrono::floor<Seconds>(since(*mirrorHeldAt_));
  report.vitals->saving = saving_;
  report.vitals->saveStep = saveStep_;
  report.vitals->savePause = saveTimer_.pause();
  report.writerFinished = writerFinished_;
  return report;
}

void ReportSender::readAnswer(const net::Response& answer, const Report& sent, std::uint64_t version) {
  sentAt_ = steadyNow();
  if (std::exchange(sentProcess_, sent.process) != sent.process) refusalsOfProcess_ = 0;
  if (answer.status == net::kOk || answer.status == net::kConflict) {
    takenAt_ = sentAt_;
    takenProcess_ = sent.process;
  } else if (sent.process != takenProcess_) {
    resendProcessAt_ = sentAt_ + retryDelay(refusalsOfProcess_++);
  }
  failing_ = isWorthRepeating(answer);
  if (failing_) return;
  sentVersion_ = version;
  if (checkpoint_ == sent.checkpoint) checkpoint_.reset();
  if (sent.scanResult && sent.scanResult->attempt == scanResult_->attempt &&
      sent.scanResult->afterFence == scanResult_->afterFence)
    scanIsNews_ = false;
  const ReportAnswer heard = parseAnswer(answer.body);
  followed_ = heard.followed;
  othersSave_ = heard.othersSave;
  // A request that is repeated, as by a new leader, waits for the next heartbeat.
  stacksAskedAt_ = heard.stacksAskedAt;
  stacksAreRoutine_ = heard.stacksAreRoutine;
  isUrgent_ |= stacksAskedAt_ && stacksAskedAt_ != stacksTakenFor_;
  // Another rank may be the one that prints the loss, and the kept copy must wait for that too.
  if (heard.sinceFinite && !parsed_.numbers.hasReadings())
    lastFiniteAt_ = wallNow() - *heard.sinceFinite - kTimeToAnswer;
  if (!heard.sinceStep) return;
  noteStep(wallNow() - *heard.sinceStep - kHearsayDelay);
}

std::optional<StackReport> ReportSender::measure(std::unique_lock<std::mutex>& lock) {
  Vitals measured = vitals_;
  const auto askedAt = std::exchange(stacksAskedAt_, std::nullopt);
  if (askedAt) stacksTakenFor_ = askedAt;
  const bool isRoutine = stacksAreRoutine_;
  if (std::exchange(meteredMoveAt_, movedAt_) != movedAt_) meter_.ranks().noteMove();
  lock.unlock();
  meter_.measure(measured);
  auto stacks = askedAt ? std::optional(StackReport{*askedAt, meter_.ranks().stacks(isRoutine)}) : std::nullopt;
  lock.lock();
  vitals_ = std::move(measured);
  return stacks;
}

void ReportSender::run() {
  std::unique_lock lock(mutex_);
  for (;;) {
    while (steadyNow() < dueAt()) changed_.wait_until(lock, dueAt());
    sendingSince_ = steadyNow();
    auto stacks = measure(lock);

    hurry_.clear();
    isUrgent_ = false;
    Report report = compose();
    report.stacks = std::move(stacks);
    const std::uint64_t version = version_;
    lock.unlock();
    const net::Response answer = client_.post(formatReport(stamped(report)), kLongestReport, hurry_.descriptor());
    if (inbox_ != nullptr) inbox_->take(answer);
    lock.lock();
    if (answer.status == net::kOk) shared_.acceptedAt = *sendingSince_;
    readAnswer(answer, report, version);
    sendingSince_.reset();
    changed_.notify_all();
  }
}

bool ReportSender::flush(Duration limit) {
  std::unique_lock lock(mutex_);
  flushing_ = true;
  changed_.notify_all();
  return changed_.wait_for(lock, limit, [this] { return !hasNews(); });
}

}  // namespace trainingjob
