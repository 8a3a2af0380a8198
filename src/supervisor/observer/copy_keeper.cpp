#include "supervisor/observer/copy_keeper.h"

#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "api/timing.h"

namespace trainingjob {
namespace {

constexpr Duration kLongestQuickCopy = 500ms;
constexpr int kLowestPriority = 19;

}  // namespace

void CopyKeeper::keep(checkpoints::WholeSave save, bool isOwnSave) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(isStarted_, true)) std::thread(&CopyKeeper::run, this).detach();
  next_ = std::move(save);
  isOwnSave_ = isOwnSave;
  unconfirmedSince_ = wallNow();
  changed_.notify_all();
  changed_.wait_for(lock, kLongestQuickCopy, [this] { return !next_ && !isBusy_; });
}

void CopyKeeper::noteTraining(const std::optional<checkpoints::LastStep>& lastStep) {
  const std::lock_guard lock(mutex_);
  // A script that saves and prints no steps shows no loss that could be wrong. One that has only started may yet.
  if (unconfirmedSince_ &&
      (lastStep ? lastStep->isFinite && lastStep->lastFiniteAt.value_or(lastStep->notBefore) > *unconfirmedSince_
                : isOwnSave_)) {
    unconfirmedSince_.reset();
    trainedOn_ = true;
  }
  if (since(roomCheckedAt_) >= kHeartbeatInterval) {
    roomCheckIsDue_ = true;
    roomCheckedAt_ = steadyNow();
  }
  if (trainedOn_ || roomCheckIsDue_) changed_.notify_all();
}

void CopyKeeper::stop() {
  std::unique_lock lock(mutex_);
  isStopped_ = true;
  changed_.wait(lock, [this] { return !isBusy_; });
}

void CopyKeeper::clear() {
  stop();
  shelf_.clear();
}

void CopyKeeper::run() {
  // On Linux this holds for the thread alone, and for its disk requests too.
  setpriority(PRIO_PROCESS, gettid(), kLowestPriority);
  const auto goesOn = [this] {
    const std::lock_guard lock(mutex_);
    return !isStopped_ && !next_;
  };
  for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
    changed_.wait(lock, [this] { return !isStopped_ && (next_ || trainedOn_ || roomCheckIsDue_); });
    const bool confirms = std::exchange(trainedOn_, false);
    const auto save = std::exchange(next_, std::nullopt);
    const bool checksRoom = std::exchange(roomCheckIsDue_, false);
    isBusy_ = true;
    lock.unlock();
    if (confirms) shelf_.confirm();
    if (save) shelf_.keep(save->contents, jobUid_, save->origin, save->keepBy, goesOn);
    if (checksRoom || save) shelf_.giveWayIfShort();
    lock.lock();
    isBusy_ = false;
  }
}

}  // namespace trainingjob
