#include "supervisor/warm/cache_carrier.h"

#include <thread>

#include "supervisor/bucket/bucket.h"

namespace trainingjob {

CacheCarrier::CacheCarrier(const SupervisorOptions& options, const SharedState& shared)
    : options_(options), shared_(shared) {
  if (!options.settings || options.settings->caches.folder.empty()) return;
  const PodSettings& pod = *options.settings;
  folder_ = pod.caches.folder;
  isChief_ = shared.hasCommand && pod.identity.replica == pod.identity.chief();
  caches_ = CompileCache::usualOnes(ownVariables(), pod.caches.image);
}

void CacheCarrier::start(Descriptor fetched, bool resumes) {
  if (caches_.empty()) return;
  mayHaveCopies_ = shared_.attempt > 1 || resumes || options_.settings->identity.spare;
  std::thread([this, fetched = std::move(fetched)]() mutable {
    if (mayHaveCopies_) fetchAll();
    fetched.close();
    // Most is compiled for the first steps, and looking through a large cache is not free.
    while (isChief_ || !shared_.hasCommand) {
      std::this_thread::sleep_for(std::clamp(since(shared_.steadyStartedAt) / 8, kHeartbeatInterval, kLongestStart));
      if (!shared_.hasCommand && mayHaveCopies_) fetchAll();
      if (isChief_ && shared_.lastStepNotBefore.load() != Time()) keepAll();
    }
  }).detach();
}

void CacheCarrier::fetchAll() {
  const auto home = storageAt(folder_);
  for (CompileCache& cache : caches_) cache.fetch(*home, folder_);
}

void CacheCarrier::keepAll() {
  const std::lock_guard lock(keeping_);
  const auto home = storageAt(folder_);
  for (CompileCache& cache : caches_) {
    if (!isOver_ && cache.keep(*home, folder_, options_.startedAt, wallNow())) mayHaveCopies_ = true;
  }
}

void CacheCarrier::removeCopies() {
  isOver_ = true;
  const std::unique_lock lock(keeping_, kTimeToAnswer);
  if (isChief_ && (mayHaveCopies_ || !lock)) CompileCache::removeCopies(*storageAt(folder_), folder_);
}

}  // namespace trainingjob
