#include "supervisor/observer/checkpoint_scanner.h"

#include <algorithm>
#include <thread>

#include "api/timing.h"
#include "base/paths.h"
#include "checkpoints/choice.h"
#include "checkpoints/names.h"
#include "checkpoints/scan.h"
#include "supervisor/bucket/bucket.h"
#include "supervisor/mount_cache.h"
#include "supervisor/observer/open_saves.h"

namespace trainingjob {
namespace {

// A scan that finds no change rests this many times as long as it took, so slow storage gets few calls.
constexpr int kRestPerWork = 14;
constexpr Duration kLongestRest = 30s;
constexpr Duration kTimeToHoldStill = 500ms;
constexpr Duration kLongestPassingError = 30s;

checkpoints::Author authorOf(const SupervisorOptions& options, int attempt) {
  const mirror::Member member = memberOf(options, attempt);
  return {member.jobUid, attempt, member.ranks};
}

}  // namespace

CheckpointScanner::CheckpointScanner(const SupervisorOptions& options, SharedState& shared, ReportSender& sender,
                                     MirrorRunner& mirror)
    : directory_(plainPath(options.watchedDirectory)),
      own_(options),
      isChief_(!directory_.empty() || (own_.layout().workingFolder &&
                                       options.settings->identity.replica == options.settings->identity.chief())),
      author_(authorOf(options, shared.attempt)),
      // The mirror keeps its own copies, and an object in a bucket is never half overwritten.
      keepsCopy_(isShared() && (!options.settings || options.settings->keepsCopy)),
      heedsDivergence_(options.settings && !options.settings->ignoresDivergence),
      restartsAlone_(options.settings && options.settings->restartsAlone),
      secrets_(options.secrets),
      shared_(shared),
      sender_(sender),
      mirror_(mirror),
      storage_(storageAt(directory_)),
      copies_(*storage_, directory_, author_.jobUid) {}

void CheckpointScanner::start(Descriptor ready, bool takesOver, std::string resumedFrom) {
  if (isChief_)
    return std::thread(&CheckpointScanner::run, this, std::move(ready), takesOver, std::move(resumedFrom)).detach();
  if (own_.layout().home.empty()) return;
  std::thread([this, ready = std::move(ready), resumedFrom = std::move(resumedFrom)] {
    mirror_.start(resumedFrom);
  }).detach();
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
  return changed_.wait_for(lock, limit, [this] {
    return !isChief_ || (isStarting_ && shared_.awaitsFiles) || servedScans_ == requestedScans_;
  });
}

void CheckpointScanner::followGrowingSave() {
  const std::lock_guard lock(mutex_);
  // Once the command has ended, what changes there is not this pod's to wait for.
  if (!isChief_ || requestedScans_ > 0) return;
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
  const bool isAtWork = isChief_ && (pendingScan_ || isStarting_);
  return isAtWork && scanError_.empty() && storage_->silence() < kHeartbeatInterval / 2;
}

std::string CheckpointScanner::trouble() {
  if (storage_->silence() > kTimeToAnswerUnderLoad) return directory_ + " does not answer: a call to its storage hangs";
  const std::lock_guard lock(mutex_);
  return scanError_;
}

std::optional<ScanResult> CheckpointScanner::scanFolders(const PendingScan& request, std::string& error) {
  const bool precedesOwnCommand = request.attempt == shared_.attempt;
  storage_->takeError();
  // A save that could not be read would be taken for torn or missing, and one that a command is writing for torn.
  const auto mayWrite = [&] {
    error = storage_->takeError();
    return error.empty() && !(precedesOwnCommand && shared_.commandStarted);
  };
  ScanResult seen;
  const bool isReadable = !isInBucket(directory_) || storage_->list(directory_);
  if (!directory_.empty() && !own_.layout().directory && isReadable)
    seen = checkpoints::scanAndRestore(*storage_, {directory_, author_.jobUid, request.memory}, mayWrite);
  if (error.empty()) error = storage_->takeError();
  error = secrets_.mask(error);
  // The script may reach its bucket with credentials that only it has. So the job waits for ours only to find its
  // start.
  if (isInBucket(directory_) && !error.empty() && !(request.memory.isFirstScan && request.memory.resumesExisting))
    seen = {.bucketError = std::exchange(error, "")};
  if (const auto& known = request.memory.saves; isShared() && !known.empty() && known.front().stamp) {
    const bool isOutdated = seen.lastWrite < known.front().stamp->modified && mayBeHiddenByCache(known.front().path);
    if (isOutdated && since(request.madeAt) < kLongestCachedListing && !precedesOwnCommand) return std::nullopt;
  }
  try {
    const std::string bucketError = seen.bucketError;
    seen = own_.addTo(std::move(seen), request.attempt, request.memory);
    seen.bucketError = seen.saves.empty() ? bucketError : "";
  } catch (const mirror::Trouble& trouble) {
    error = secrets_.mask(trouble.what());
    return ScanResult();
  }
  return seen;
}

void CheckpointScanner::takePendingScan(std::unique_lock<std::mutex>& lock) {
  const PendingScan request = *pendingScan_;
  lock.unlock();
  std::string fenceError;
  if (request.fence && isShared()) {
    fenceError = static_cast<checkpoints::Disk&>(*storage_).call([&] { return request.fence->raise(request.attempt); });
    std::this_thread::sleep_for(kLease + kTimeToHoldStill);
  }
  const bool precedesOwnCommand = request.attempt == shared_.attempt;
  if (!precedesOwnCommand) copies_.stop();
  std::string error;
  storage_->bypassCache(true);
  auto scanned = scanFolders(request, error);
  storage_->bypassCache(false);
  if (!scanned) return lock.lock();
  ScanResult& seen = *scanned;
  seen.attempt = request.attempt;
  seen.afterFence = request.fence.has_value();
  seen.fenceError = fenceError;
  seen.late = precedesOwnCommand && shared_.commandStarted;
  if (precedesOwnCommand && showsEarlierRun(seen) && !restartsAlone_) shared_.refuseCommand(kEarlierRunRefusal);
  // One file that stays broken must not keep the job from its sound checkpoint.
  const auto isSoundCheckpoint = [&](const SeenSave& save) {
    const auto& known = request.memory.saves;
    return save.integrity == Integrity::Whole && !known.empty() && isSamePath(save.path, known.front().path);
  };
  if (since(request.madeAt) > kLongestPassingError && std::ranges::any_of(seen.saves, isSoundCheckpoint)) error.clear();
  // A job with no checkpoint directory is scanned for only once it has saved in its working folder.
  if (error.empty() && (!directory_.empty() || !request.memory.saves.empty())) sender_.noteScan(std::move(seen));
  lock.lock();
  scanError_ = precedesOwnCommand ? "" : error;
  if ((error.empty() || precedesOwnCommand) && pendingScan_->madeAt == request.madeAt) pendingScan_.reset();
}

void CheckpointScanner::startWatching(bool takesOver, const std::string& resumedFrom,
                                      std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  mirror_.start(resumedFrom);
  const Time since = own_.layout().home.empty() ? shared_.startedAt - kKernelTick : shared_.filesReadyAt.load();
  if (own_.layout().directory) {
    watcher_.emplace(own_.filesSince(since, directory_, resumedFrom), directory_, author_, /*takesOver=*/true);
  } else if (!directory_.empty()) {
    watcher_.emplace(*storage_, directory_, author_, takesOver);
  }
  if (watcher_) watcher_->isBeingWritten = [this] { return !findOpenSaves(directory_).paths.empty(); };
  own_.watchWorkingFolder(since, author_, resumedFrom);
  lock.lock();
}

void CheckpointScanner::noteWhole(const checkpoints::WholeSave& whole,
                                  const std::optional<checkpoints::LastStep>& lastStep) {
  const std::string& path = whole.contents.save.path;
  if (!own_.isMirrored(path))
    return sender_.noteCheckpoint({std::string(checkpoints::loadablePath(path)), whole.step, whole.contents.stamp()});
  if (!lastStep || lastStep->isFinite || !heedsDivergence_) mirror_.offer(whole);
}

// The job may end here with no further scan, and the script may have rotated its good saves away.
void CheckpointScanner::restoreGoodSave(const Divergence& divergence) {
  // With no finite loss in sight, this observer may have taken over too late to know which saves are good.
  if (divergence.lastFiniteTime == Time() || !isShared()) return;
  copies_.stop();
  const SaveMemory memory{.divergences = {divergence}};
  const ScanResult seen =
      checkpoints::scanAndRestore(*storage_, {directory_, author_.jobUid, memory}, [] { return true; });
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
  // The one whose saves a stop waits for.
  const auto inUse = [this] {
    return own_.watcherInUse() != nullptr ? own_.watcherInUse() : watcher_ ? &*watcher_ : nullptr;
  };
  const auto countChanges = [&] { return inUse() != nullptr ? inUse()->changes() : 0; };
  const std::uint64_t changes = countChanges();
  const auto lastStep = sender_.lastStep();
  const auto whole = watcher_ ? watcher_->scan(wallNow, lastStep, writer) : std::nullopt;
  // What a script that saves in the checkpoint directory writes elsewhere is an export.
  if (whole && !whole->isGuess) own_.stopWatching();
  const auto inWorkingFolder = own_.scanWorkingFolder(lastStep, sender_.firstStepNotBefore(), writer);
  const Duration work = since(startedAt);
  const bool hasChanged = countChanges() != changes;
  if (hasChanged) sender_.noteMove();
  if (keepsCopy_ && scans == 0) {
    copies_.noteTraining(lastStep);
    if (whole && (!lastStep || lastStep->isFinite)) copies_.keep(*whole, /*isOwnSave=*/true);
  }
  if (whole && !whole->isGuess) noteWhole(*whole, lastStep);
  if (inWorkingFolder) noteWhole(*inWorkingFolder, lastStep);
  if (const auto divergence = sender_.divergence();
      scans > 0 && heedsDivergence_ && divergence && divergence->taintsSaves()) {
    restoreGoodSave(*divergence);
  } else if (hasSucceeded && watcher_ && !watcher_->lastSaveIsAtRisk()) {
    if (isShared()) copies_.clear();
    watcher_->retireJournal();
  }
  checkpoints::Watcher* followed = inUse();
  if (beginsToFollow && followed != nullptr) followed->followUnfinishedSave();
  const auto timeLeft = followed != nullptr ? followed->timeForFollowedSave(wallNow(), lastStep) : std::nullopt;
  lock.lock();
  unfinishedChangedBy_ = followed != nullptr ? followed->unfinishedChangedBy() : std::nullopt;
  growsUntil_ = timeLeft ? std::optional(steadyNow() + *timeLeft) : std::nullopt;
  servedScans_ = scans;
  servedFollows_ = follows;
  changed_.notify_all();
  if (growsUntil_) return kQuickCheckInterval;
  // A bucket charges for each listing.
  const Duration shortestRest = isInBucket(directory_) ? kHeartbeatInterval : kCheckInterval;
  return hasChanged || whole || follows > 0 ? kCheckInterval
                                            : std::clamp(kRestPerWork * work, shortestRest, kLongestRest);
}

void CheckpointScanner::run(Descriptor ready, bool takesOver, const std::string& resumedFrom) {
  std::unique_lock lock(mutex_);
  if (pendingScan_ && !pendingScan_->fence) takePendingScan(lock);
  if (shared_.hasCommand) startWatching(takesOver, plainPath(resumedFrom), lock);
  isStarting_ = false;
  ready.close();
  if (watcher_ && !resumedFrom.empty()) {
    lock.unlock();
    const auto resumed = watcher_->adopt(resumedFrom);
    if (resumed && keepsCopy_) copies_.keep(*resumed, /*isOwnSave=*/false);
    // A mirrored directory shows its watcher only what is new.
    const bool isOfDirectory = resumed || (own_.layout().directory && liesUnder(resumedFrom, directory_));
    if (isOfDirectory && author_.attempt > 1 && (!resumed || resumed->origin.attempt > 0)) own_.stopWatching();
    lock.lock();
  }
  for (Duration rest = kCheckInterval;;) {
    changed_.wait_for(lock, rest, [this] { return hasNews_; });
    hasNews_ = false;
    const bool watches = shared_.hasCommand && (requestedScans_ == 0 || requestedScans_ > servedScans_);
    rest = watches ? scan(lock) : kCheckInterval;
    if (pendingScan_) takePendingScan(lock);
  }
}

}  // namespace trainingjob
