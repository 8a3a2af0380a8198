#include "supervisor/checkpoints/checkpoint_watcher.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "progress/checkpoints.h"
#include "supervisor/checkpoints/layouts.h"
#include "supervisor/checkpoints/names.h"

namespace trainingjob {
namespace {

using checkpoints::Contents;
using checkpoints::Integrity;
using checkpoints::Save;
using checkpoints::SavedFile;
using checkpoints::seriesOf;

constexpr std::size_t kMaxWatched = 2048;
constexpr std::size_t kMaxPending = 32;
constexpr std::size_t kMaxSeries = 256;
// How long training must go on past a save whose end cannot be checked, and one with fewer files than the last.
constexpr Duration kWaitWhenUnknown = 5s;
constexpr Duration kWaitWhenSmaller = 60s;
constexpr Duration kLongestRecheck = 30s;

// A folder of sample images can be called epoch_3 too.
bool isNumberedCheckpoint(const Save& save, const Contents& contents) {
  return save.step && (!save.isFolder || std::ranges::any_of(contents.files, [](const SavedFile& file) {
           return checkpoints::hasStateExtension(file.name) || file.name.ends_with("_METADATA");
         }));
}

std::partial_ordering compareSaves(const Save& a, const Save& b) {
  return compareCheckpoints({a.path, a.step}, {b.path, b.step});
}

}  // namespace

bool CheckpointWatcher::Watched::isWorseThan(const Watched& other) const {
  const auto order = compareSaves(save, other.save);
  if (std::is_lt(order) || std::is_gt(order)) return std::is_lt(order);
  return std::pair(save.step.has_value(), lastChange) < std::pair(other.save.step.has_value(), other.lastChange);
}

Time CheckpointWatcher::Scan::currentTime() const { return now + since(startedAt); }

CheckpointWatcher::CheckpointWatcher(std::string directory) : finder_(std::move(directory)) {
  bool allAdded = true;
  const bool allListed = finder_.look(Time(), true, [&](Save save, Time) {
    if (earlier_.isFull()) {
      allAdded = false;
      return;
    }
    const Contents contents = contentsOf(save);
    earlier_.add(contents);
    sawNumbered_ = sawNumbered_ || isNumberedCheckpoint(save, contents);
    Watched& watched = saves_[save.path];
    watched = {.save = std::move(save), .fingerprint = contents.fingerprint};
    forgetLowest();
  });
  earlier_.finish(allAdded && allListed);
}

CheckpointWatcher::CheckpointWatcher(std::string directory, checkpoints::EarlierFiles earlier, SteadyTime createdAt)
    : finder_(std::move(directory)), earlier_(std::move(earlier)), createdAt_(createdAt) {}

std::optional<ReportedCheckpoint> CheckpointWatcher::scan(Time now, const std::optional<LastStep>& lastStep,
                                                          bool ended) {
  const Scan scan{now, std::chrono::steady_clock::now(), lastStep, ended};
  if (!previousScan_) previousScan_ = now - since(createdAt_);

  finder_.look(now, ended, [&](Save save, Time lastLook) {
    Watched& watched = saves_[save.path];
    watched.save = std::move(save);
    if (!watched.fingerprint) watched.lookedAt = lastLook;
    lookAt(watched, scan);
    forgetLowest();
  });
  for (Watched* watched : savesDue(scan)) lookAt(*watched, scan);
  std::erase_if(saves_, [](const auto& entry) { return !entry.second.fingerprint; });
  // Only now, since the latest change of a scan tells most about the file system's clock.
  for (auto& [path, watched] : saves_) {
    if (!watched.isPending || watched.isStill || watched.lookedAt != now) continue;
    watched.changedBy = clock_.changedBy(watched.lastChange, *previousScan_, watched.changedBy);
  }

  auto best = offerBest(scan);
  previousScan_ = now;
  return best;
}

// Writing a file again does not change its folder, so saves at rest are looked at too: one in turn, and those
// that a script is likeliest to write next.
std::vector<CheckpointWatcher::Watched*> CheckpointWatcher::savesDue(const Scan& scan) {
  std::vector<Watched*> due;
  Watched *inTurn = nullptr, *highest = nullptr, *reached = nullptr, *unnumbered = nullptr;
  const auto step = scan.lastStep ? scan.lastStep->step : std::nullopt;
  for (auto& [path, watched] : saves_) {
    const auto& saveStep = watched.save.step;
    if (!watched.fingerprint || watched.lookedAt == scan.now) continue;
    if (scan.ended || (watched.isPending && !watched.isStill)) {
      due.push_back(&watched);
    } else if (!saveStep) {
      if (!sawNumbered_ && (!unnumbered || watched.lookedAt < unnumbered->lookedAt)) unnumbered = &watched;
    } else {
      if (!inTurn || watched.lookedAt < inTurn->lookedAt) inTurn = &watched;
      if (!highest || saveStep > highest->save.step) highest = &watched;
      if (saveStep <= step && (!reached || saveStep > reached->save.step)) reached = &watched;
    }
  }
  for (Watched* watched : {inTurn, highest, reached, unnumbered}) {
    if (watched == nullptr || std::ranges::find(due, watched) != due.end()) continue;
    // A stat for each file: large folders wait longer between looks.
    const Duration rest = 1s * static_cast<int>(watched->fileCount / 8);
    if (scan.now - watched->lookedAt >= rest) due.push_back(watched);
  }
  return due;
}

void CheckpointWatcher::lookAt(Watched& watched, const Scan& scan) {
  const Contents contents = contentsOf(watched.save);
  const Time lastLook = std::exchange(watched.lookedAt, scan.now);
  const bool isGone = contents.files.empty() && !checkpoints::statusOf(watched.save.path);
  const bool hasChanged = isGone || watched.fingerprint != contents.fingerprint;
  if (watched.isPending && !watched.isStill && (isGone || (hasChanged && !watched.save.step))) {
    series_[seriesOf(watched.save.path)].outrunsScans = true;
  }
  if (isGone && !watched.isPending && watched.save.step) series_[seriesOf(watched.save.path)].isPruned = true;
  watched.isStill = !hasChanged;
  watched.fileCount = contents.files.size();
  if (!hasChanged) return;

  watched.fingerprint = isGone ? std::nullopt : std::optional(contents.fingerprint);
  watched.lastChange = contents.lastChange;
  watched.changedBy = scan.currentTime();
  watched.nextCheck = {};
  const auto isEarlier = [&](const SavedFile& file) { return earlier_.includes(file); };
  watched.isPending = !isGone && (contents.files.empty() || !std::ranges::all_of(contents.files, isEarlier));
  sawNumbered_ = sawNumbered_ || (!isGone && isNumberedCheckpoint(watched.save, contents));
  if (watched.isPending) {
    ++changes_;
    const Time createdAt = scan.currentTime() - since(createdAt_);
    clock_.observe(contents.lastChange, lastLook == Time() ? createdAt : lastLook, watched.changedBy);
  }
}

bool CheckpointWatcher::hasSuccessor(const Watched& watched) const {
  const std::string series = seriesOf(watched.save.path);
  return std::ranges::any_of(saves_, [&](const auto& entry) {
    const Watched& other = entry.second;
    return other.isPending && seriesOf(other.save.path) == series && std::is_gt(compareSaves(other.save, watched.save));
  });
}

// A script that keeps only its newest save has vouched for it, and has left nothing else to resume from.
bool CheckpointWatcher::replacedAllOthers(const Watched& watched) {
  const std::string series = seriesOf(watched.save.path);
  return series_[series].isPruned && std::ranges::none_of(saves_, [&](const auto& entry) {
           return &entry.second != &watched && seriesOf(entry.first) == series;
         });
}

bool CheckpointWatcher::hasTrainedOn(const Watched& watched, const Scan& scan, Duration atLeast) const {
  if (scan.lastStep) return scan.lastStep->notBefore > watched.changedBy + atLeast;
  return hasSuccessor(watched) && (atLeast == 0s || (!scan.ended && scan.now > watched.changedBy + atLeast));
}

bool CheckpointWatcher::isComplete(Watched& watched, const Scan& scan) {
  if (scan.now < watched.nextCheck && !scan.ended) return false;
  const bool isOnlyOne = replacedAllOthers(watched);
  if (!isOnlyOne && !hasTrainedOn(watched, scan, 0s)) return false;
  const Series series = series_[seriesOf(watched.save.path)];
  const bool isFollowed = hasSuccessor(watched);
  if (!watched.isStill && !scan.ended && !isFollowed && !series.outrunsScans) return false;

  Contents contents = contentsOf(watched.save);
  if (contents.fingerprint != watched.fingerprint) {
    watched.isStill = false;
    return false;
  }
  // What an earlier attempt left half-written under a temporary name is in nobody's way.
  std::erase_if(contents.files,
                [&](const SavedFile& file) { return earlier_.includes(file) && checkpoints::isTemporary(file.name); });
  const bool isMixed = std::ranges::any_of(contents.files, [&](const auto& file) { return earlier_.includes(file); });
  const Integrity integrity = isMixed ? Integrity::Torn : checkSave(watched.save, contents);

  Duration wait = 0s;
  if (integrity == Integrity::Unknown && !(isFollowed && watched.isStill)) wait = kWaitWhenUnknown;
  // A marker says that a folder has all its files. Otherwise only the save before can.
  const bool hasMarker = watched.save.isFolder && integrity == Integrity::Whole;
  if (!hasMarker && contents.files.size() < series.fileCount) wait = kWaitWhenSmaller;
  const bool needsNoStep = isOnlyOne && integrity == Integrity::Whole && wait == 0s;
  if (integrity == Integrity::Torn || !(needsNoStep || hasTrainedOn(watched, scan, wait))) {
    watched.nextCheck = scan.now + std::min((scan.now - watched.changedBy) / 4, kLongestRecheck);
    return false;
  }
  // The checks took time, in which it may have been opened again.
  if (contentsOf(watched.save).fingerprint != watched.fingerprint) return false;
  series_[seriesOf(watched.save.path)].fileCount = contents.files.size();
  return true;
}

std::optional<ReportedCheckpoint> CheckpointWatcher::offerBest(const Scan& scan) {
  std::vector<Watched*> pending;
  for (auto& [path, watched] : saves_) {
    if (!watched.save.step && sawNumbered_) watched.isPending = false;
    if (watched.isPending) pending.push_back(&watched);
  }
  if (series_.size() > kMaxSeries) series_.clear();

  std::optional<ReportedCheckpoint> best;
  // One at a time, since the order of checkpoints is only partial and a sort needs a total one.
  for (std::size_t tried = 0; !best && !pending.empty() && tried < kMaxPending; ++tried) {
    Watched& watched = **std::ranges::max_element(pending, [](auto* a, auto* b) { return a->isWorseThan(*b); });
    if (isComplete(watched, scan)) {
      best = {std::string(checkpoints::loadablePath(watched.save.path)), watched.save.step};
      if (!best->step && scan.lastStep) best->step = scan.lastStep->step;
    } else {
      std::erase(pending, &watched);
    }
  }
  for (Watched* passedOver : pending) passedOver->isPending = false;
  return best;
}

void CheckpointWatcher::forgetLowest() {
  if (saves_.size() <= kMaxWatched) return;
  saves_.erase(std::ranges::min_element(
      saves_, {}, [](const auto& entry) { return std::tie(entry.second.isPending, entry.second.save.step); }));
}

}  // namespace trainingjob
