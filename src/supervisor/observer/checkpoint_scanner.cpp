#include "supervisor/observer/checkpoint_scanner.h"

#include <algorithm>
#include <thread>

#include "api/timing.h"
#include "base/paths.h"
#include "checkpoints/names.h"
#include "checkpoints/scan.h"
#include "supervisor/observer/open_saves.h"

namespace trainingjob {
namespace {

// A scan that finds no change rests this many times as long as it took, so slow storage gets few calls.
constexpr int kRestPerWork = 14;
constexpr Duration kLongestRest = 30s;
constexpr Duration kTimeToHoldStill = 500ms;
constexpr Duration kLongestPassingError = 30s;

checkpoints::Author authorOf(const SupervisorOptions& options, int attempt) {
  if (!options.settings) return {.attempt = attempt};
  const PodIdentity& identity = options.settings->identity;
  return {identity.jobUid, attempt,
          (identity.replicasOf(Role::Chief) + identity.replicasOf(Role::Worker)) * std::max(1, identity.gpus)};
}

}  // namespace

CheckpointScanner::CheckpointScanner(const SupervisorOptions& options, SharedState& shared, ReportSender& sender)
    : directory_(plainPath(options.watchedDirectory)),
      author_(authorOf(options, shared.attempt)),
      keepsCopy_(!options.settings || options.settings->keepsCopy),
      heedsDivergence_(options.settings && !options.settings->ignoresDivergence),
      shared_(shared),
      sender_(sender),
      copies_(disk_, directory_, author_.jobUid) {}

void CheckpointScanner::start(Descriptor ready, bool takesOver, std::string resumedFrom) {
  if (directory_.empty()) return;
  std::thread(&CheckpointScanner::run, this, std::move(ready), takesOver, std::move(resumedFrom)).detach();
}

void CheckpointScanner::requestScan(int attempt, SaveMemory memory, std::optional<Fence> fence) {
  const std::lock_guard lock(mutex_);
  if (std::pair(attempt, fence.has_value()) <= lastRequest_) return;
  lastRequest_ = {attempt, fence.has_value()};
  pendingScan_ = {attempt, std::move(memory), std::move(fence)};
  hasNews_ = true;
  changed_.notify_all();
}

void CheckpointScanner::requestLastScan(Writer writer, bool hasSucceeded) {
  const std::lock_guard lock(mutex_);
  ++requestedScans_;
  writer_ = writer;
  hasSucceeded_ = hasSucceeded;
  hasNews_ = true;
  changed_.notify_all();
}

bool CheckpointScanner::awaitLastScan(Duration limit) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, limit, [this] { return directory_.empty() || servedScans_ == requestedScans_; });
}

void CheckpointScanner::followGrowingSave() {
  const std::lock_guard lock(mutex_);
  // Once the command has ended, what changes there is not this pod's to wait for.
  if (directory_.empty() || requestedScans_ > 0) return;
  ++requestedFollows_;
  hasNews_ = true;
  changed_.notify_all();
}

std::optional<bool> CheckpointScanner::followedSaveGrows() {
  const std::lock_guard lock(mutex_);
  if (requestedScans_ > 0) return false;
  if (servedFollows_ != requestedFollows_) return std::nullopt;
  return steadyNow() < growsUntil_;
}

bool CheckpointScanner::seesSaveUnderWay() {
  const std::lock_guard lock(mutex_);
  return requestedScans_ == 0 && unfinishedChangedBy_ > wallNow() - checkpoints::kLongestPauseInASave;
}

bool CheckpointScanner::advances() {
  const std::lock_guard lock(mutex_);
  const bool isAtWork = !directory_.empty() && (pendingScan_ || isStarting_);
  return isAtWork && scanError_.empty() && disk_.silence() < kHeartbeatInterval / 2;
}

std::string CheckpointScanner::trouble() {
  if (disk_.silence() > kTimeToAnswerUnderLoad) return directory_ + " does not answer: a call to its storage hangs";
  const std::lock_guard lock(mutex_);
  return scanError_;
}

void CheckpointScanner::takePendingScan(std::unique_lock<std::mutex>& lock) {
  const PendingScan request = *pendingScan_;
  lock.unlock();
  std::string fenceError;
  if (request.fence) {
    fenceError = disk_.call([&] { return request.fence->raise(request.attempt); });
    std::this_thread::sleep_for(kLease + kTimeToHoldStill);
  }
  const bool precedesOwnCommand = request.attempt == shared_.attempt;
  if (!precedesOwnCommand) copies_.stop();
  disk_.takeError();
  std::string error;
  // A save that could not be read would be taken for torn or missing, and one that a command is writing for torn.
  const auto mayWrite = [&] {
    error = disk_.takeError();
    return error.empty() && !(precedesOwnCommand && shared_.commandStarted);
  };
  ScanResult seen = checkpoints::scanAndRestore(disk_, {directory_, author_.jobUid, request.memory}, mayWrite);
  seen.attempt = request.attempt;
  seen.afterFence = request.fence.has_value();
  seen.fenceError = fenceError;
  seen.late = precedesOwnCommand && shared_.commandStarted;
  if (error.empty()) error = disk_.takeError();
  // One file that stays broken must not keep the job from its sound checkpoint.
  const auto isSoundCheckpoint = [&](const SeenSave& save) {
    const auto& known = request.memory.saves;
    return save.integrity == Integrity::Whole && !known.empty() && isSamePath(save.path, known.front().path);
  };
  if (since(request.madeAt) > kLongestPassingError && std::ranges::any_of(seen.saves, isSoundCheckpoint)) error.clear();
  if (error.empty()) sender_.noteScan(std::move(seen));
  lock.lock();
  scanError_ = precedesOwnCommand ? "" : error;
  if ((error.empty() || precedesOwnCommand) && pendingScan_->madeAt == request.madeAt) pendingScan_.reset();
}

void CheckpointScanner::startWatching(bool takesOver, std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  watcher_.emplace(disk_, directory_, author_, takesOver);
  watcher_->isBeingWritten = [this] { return !findOpenSaves(directory_).paths.empty(); };
  lock.lock();
}

// The job may end here with no further scan, and the script may have rotated its good saves away.
void CheckpointScanner::restoreGoodSave(const Divergence& divergence) {
  // With no finite loss in sight, this observer may have taken over too late to know which saves are good.
  if (divergence.lastFiniteTime == Time()) return;
  copies_.stop();
  const SaveMemory memory{.divergences = {divergence}};
  const ScanResult seen = checkpoints::scanAndRestore(disk_, {directory_, author_.jobUid, memory}, [] { return true; });
  const auto good = std::ranges::find_if(seen.saves, [&](const SeenSave& save) {
    return save.integrity == Integrity::Whole && !save.isByProduct && save.attempt == author_.attempt;
  });
  if (good != seen.saves.end()) sender_.noteGoodSave(*good);
}

Duration CheckpointScanner::scan(std::unique_lock<std::mutex>& lock) {
  const int scans = requestedScans_, follows = requestedFollows_;
  const Writer writer = writer_;
  const bool beginsToFollow = follows != servedFollows_, hasSucceeded = hasSucceeded_;
  lock.unlock();
  const SteadyTime startedAt = steadyNow();
  const std::uint64_t changes = watcher_->changes();
  const auto lastStep = sender_.lastStep();
  const auto whole = watcher_->scan(wallNow, lastStep, writer);
  const Duration work = since(startedAt);
  const bool hasChanged = watcher_->changes() != changes;
  if (hasChanged) sender_.noteMove();
  if (keepsCopy_ && scans == 0) {
    copies_.noteTraining(lastStep);
    if (whole && (!lastStep || lastStep->isFinite)) copies_.keep(*whole, /*isOwnSave=*/true);
  }
  if (whole && !whole->isGuess) {
    sender_.noteCheckpoint(
        {std::string(checkpoints::loadablePath(whole->contents.save.path)), whole->step, whole->contents.stamp()});
  }
  if (const auto divergence = sender_.divergence();
      scans > 0 && heedsDivergence_ && divergence && divergence->taintsSaves()) {
    restoreGoodSave(*divergence);
  } else if (hasSucceeded && !watcher_->lastSaveIsAtRisk()) {
    copies_.clear();
    watcher_->retireJournal();
  }
  if (beginsToFollow) watcher_->followUnfinishedSave();
  const auto timeLeft = watcher_->timeForFollowedSave(wallNow(), lastStep);
  lock.lock();
  unfinishedChangedBy_ = watcher_->unfinishedChangedBy();
  growsUntil_ = timeLeft ? std::optional(steadyNow() + *timeLeft) : std::nullopt;
  servedScans_ = scans;
  servedFollows_ = follows;
  changed_.notify_all();
  if (growsUntil_) return kQuickCheckInterval;
  return hasChanged || whole || follows > 0 ? kCheckInterval
                                            : std::clamp(kRestPerWork * work, kCheckInterval, kLongestRest);
}

void CheckpointScanner::run(Descriptor ready, bool takesOver, const std::string& resumedFrom) {
  std::unique_lock lock(mutex_);
  if (pendingScan_ && !pendingScan_->fence) takePendingScan(lock);
  if (shared_.hasCommand) startWatching(takesOver, lock);
  isStarting_ = false;
  ready.close();
  if (watcher_ && !resumedFrom.empty()) {
    lock.unlock();
    if (const auto resumed = watcher_->adopt(resumedFrom); resumed && keepsCopy_)
      copies_.keep(*resumed, /*isOwnSave=*/false);
    lock.lock();
  }
  for (Duration rest = kCheckInterval;;) {
    changed_.wait_for(lock, rest, [this] { return hasNews_; });
    hasNews_ = false;
    const bool watches = watcher_ && (requestedScans_ == 0 || requestedScans_ > servedScans_);
    rest = watches ? scan(lock) : kCheckInterval;
    if (pendingScan_) takePendingScan(lock);
  }
}

}  // namespace trainingjob
