#include "checkpoints/watcher.h"

#include <algorithm>

#include "api/timing.h"
#include "base/paths.h"
#include "checkpoints/listing.h"
#include "checkpoints/names.h"
#include "checkpoints/series.h"
#include "checkpoints/survey.h"

namespace trainingjob::checkpoints {
namespace {

constexpr std::size_t kMostPendingOpened = 8;
constexpr std::size_t kMostSeries = 256;
constexpr std::size_t kForerunnersKept = 2;
constexpr Duration kLongestPauseOfAFollowedSave = 3s;

bool hasEnded(Witness::Writer writer) { return writer != Witness::Writer::Training; }

bool comesAfter(const Save& a, const Save& b) {
  return seriesOf(a.path) == seriesOf(b.path) && std::is_gt(compareCheckpoints({a.path, a.step}, {b.path, b.step}));
}

}  // namespace

Watcher::Watcher(Storage& storage, const std::string& directory, Author author, bool takesOver)
    : storage_(storage), directory_(plainPath(directory)), author_(std::move(author)), finder_(storage, directory_) {
  const OwnFiles own = OwnFiles::in(storage_, directory_);
  const Journal last = readJournal(storage_, directory_, own);
  journalIsWritten_ = takesOver && last.era > 0 && last.author == author_;
  if (journalIsWritten_) {
    journal_ = last;
    return;
  }
  journal_ = {own.journals.empty() ? 1 : own.journals.front() + 1, author_};
  // An attempt that began in an empty folder has no journal before its first save.
  if (takesOver && last.era == 0) return;
  for (const Surveyed& each : surveySaves(storage_, directory_, finder_.find().saves, last, author_.jobUid, {}))
    journal_.lines.emplace(pathBelow(directory_, each.save), Journal::Line{each.origin, each.date});
  if (!journal_.lines.empty()) journalIsWritten_ = writeJournal(storage_, directory_, own, journal_);
}

// Some scripts refuse a folder that holds anything but saves, so an empty one is left empty.
void Watcher::ensureJournal() {
  if (!journalIsWritten_)
    journalIsWritten_ = writeJournal(storage_, directory_, OwnFiles::in(storage_, directory_), journal_);
}

void Watcher::retireJournal() {
  const auto found = saves_.find(latest_);
  const Time newest =
      found != saves_.end() && found->second.whenWhole ? found->second.whenWhole->lastWrite() : Time::max();
  if (std::ranges::none_of(journal_.lines, [&](const auto& entry) { return entry.second.date > newest; }))
    storage_.remove(ownFolderIn(directory_));
}

std::optional<WholeSave> Watcher::adopt(const std::string& resumedFrom) {
  for (Save& save : finder_.find().saves) {
    if (loadablePath(save.path) != plainPath(resumedFrom)) continue;
    Contents contents = listContents(storage_, save);
    examine(storage_, contents, {.allFiles = true, .formats = true});
    const SavedFile* lead = contents.lead();
    const auto* line = lead != nullptr ? journal_.lineOf(pathBelow(directory_, save), lead->status->modified) : nullptr;
    if (line == nullptr || judge(contents, {}, {}).integrity == Integrity::Torn) return std::nullopt;
    series_[seriesOf(save.path)].forerunners.push_front(
        {contents, line->origin.ranks == author_.ranks, line->origin.attempt > 0});
    latest_ = save.path;
    Watched& watched =
        saves_[latest_] = {.save = std::move(save), .contents = contents, .whenWhole = contents, .isRetired = true};
    return WholeSave{std::move(contents), line->origin, wayToKeep(watched), watched.save.step};
  }
  return std::nullopt;
}

std::optional<WholeSave> Watcher::scan(const std::function<Time()>& clock, const std::optional<LastStep>& lastStep,
                                       Writer writer) {
  const Round round{clock, clock(), lastStep, writer};
  if (lastScanAt_ == Time()) lastScanAt_ = round.now - kCheckInterval;
  mustFind_ |= hasEnded(writer) ? finder_.refreshAll() : finder_.refreshSome();
  if (std::exchange(mustFind_, false)) trackSaves(round);

  std::vector<Watched*> due;
  for (Watched* watched : restingSavesDue(round)) {
    watched->askedAt = round.now;
    if (seemsChanged(*watched)) due.push_back(watched);
  }
  std::vector<Watched*> pending;
  for (auto& [path, watched] : saves_) {
    if (watched.isPending) pending.push_back(&watched);
  }
  std::ranges::sort(pending, std::greater(),
                    [](const Watched* each) { return std::pair(each->changedBy, each->save.step); });
  pending.resize(std::min(pending.size(), kMostPendingOpened));
  for (Watched* watched : pending) {
    const bool isFollowed = followed_ && followed_->path == watched->save.path;
    if (hasEnded(writer) || isFollowed || round.now >= watched->reopenAt ||
        (watched == pending.front() && seemsChanged(*watched)))
      due.push_back(watched);
  }
  for (Watched* watched : due) reopen(*watched, round);
  lastScanAt_ = round.now;
  return offerNewest(round);
}

void Watcher::trackSaves(const Round& round) {
  std::map<std::string, Watched> earlier = std::exchange(saves_, {});
  for (Save& save : finder_.find().saves) {
    if (save.claim == Claim::Export || !isValidCheckpointPath(save.path)) continue;
    auto known = earlier.extract(save.path);
    Watched& watched = known ? saves_.insert(std::move(known)).position->second : saves_[save.path];
    const bool isNew = watched.save.path.empty();
    const auto* line = isNew && !hasTracked_ ? journal_.lineOf(pathBelow(directory_, save), std::nullopt) : nullptr;
    if (line != nullptr) watched.journalDate = line->date;
    const bool hasOtherFiles = !isNew && watched.save != save && (watched.isPending || save.path == latest_);
    watched.save = std::move(save);
    if (isNew && line == nullptr) watched.changedBy = round.now;
    watched.isPending |= isNew && line == nullptr;
    if (hasOtherFiles) reopen(watched, round);
  }
  // A script that deletes a save was done with it, however soon.
  for (auto& [path, watched] : earlier) {
    if (watched.isPending) retire(watched);
  }
  hasTracked_ = true;
  if (series_.size() > kMostSeries) series_.clear();
}

// Writing a file again does not change its folder, so saves at rest are asked about too: those that a script is
// likeliest to write next, and one in turn.
std::vector<Watcher::Watched*> Watcher::restingSavesDue(const Round& round) {
  constexpr std::size_t kMostAtTheEnd = 8;
  std::vector<Watched*> due;
  Watched *inTurn = nullptr, *reached = nullptr, *next = nullptr, *unnumbered = nullptr;
  const auto latest = saves_.find(latest_);
  const auto latestStep = latest != saves_.end() ? latest->second.save.step : std::nullopt;
  const auto step = round.lastStep ? round.lastStep->step : std::nullopt;
  for (auto& [path, watched] : saves_) {
    if (watched.isPending) continue;
    if (path == latest_ || (!watched.save.step && hasEnded(round.writer) && due.size() < kMostAtTheEnd)) {
      due.push_back(&watched);
    } else if (!watched.save.step) {
      if (unnumbered == nullptr || watched.askedAt < unnumbered->askedAt) unnumbered = &watched;
    } else {
      if (inTurn == nullptr || watched.askedAt < inTurn->askedAt) inTurn = &watched;
      if (watched.save.step <= step && (reached == nullptr || watched.save.step > reached->save.step))
        reached = &watched;
      if (watched.save.step > latestStep && (next == nullptr || watched.save.step < next->save.step)) next = &watched;
    }
  }
  for (Watched* watched : {inTurn, reached, next, unnumbered}) {
    if (watched != nullptr && std::ranges::find(due, watched) == due.end()) due.push_back(watched);
  }
  return due;
}

// Asks about one file of the save, each time another, and for one that is not yet whole also lists its folder.
bool Watcher::seemsChanged(Watched& watched) {
  if (!watched.contents) {
    Contents contents = listContents(storage_, watched.save);
    const SavedFile* lead = contents.lead();
    const auto status = lead != nullptr ? storage_.statusOf(contents.folder() + lead->name) : std::nullopt;
    if (status && !watched.journalDate) watched.journalDate = status->modified;
    return status && status->modified != watched.journalDate;
  }
  const Contents& contents = *watched.contents;
  if (watched.isPending && watched.save.isFolder) {
    const auto isUnknown = [&](const std::string& name) { return contents.find(name) == nullptr; };
    if (std::ranges::any_of(listFolder(storage_, watched.save.path).files, isUnknown)) return true;
  }
  for (std::size_t tries = contents.files.size(); tries > 0; --tries) {
    const SavedFile& file = contents.files[watched.peeks++ % contents.files.size()];
    if (file.holdsState())
      return !storage_.statusOf(contents.folder() + file.name).value_or(FileStatus()).isSameWriting(*file.status);
  }
  return false;
}

void Watcher::reopen(Watched& watched, const Round& round) {
  Contents contents = listContents(storage_, watched.save);
  examine(storage_, contents, {.allFiles = true});
  if (watched.contents && contents.isSameWriting(*watched.contents)) {
    watched.contents->save = watched.save;
    watched.contents->tracker.reset();
    watched.reopenAt = round.now + (round.now - watched.changedBy) / 2;
    return;
  }
  if (watched.contents) {
    if (watched.isPending && contents.replaces(*watched.contents) && contents.bytes() <= watched.contents->bytes())
      retire(watched);
    for (SavedFile& file : contents.files) {
      if (watched.contents->stillHas(file)) file.format = watched.contents->find(file.name)->format;
    }
  }
  // What is added to an earlier save, such as an evaluation's results, does not make it the newest.
  const bool gainsState =
      watched.save.path == latest_ && watched.whenWhole && contents.lastWrite() > watched.whenWhole->lastWrite();
  watched.isPending |= !watched.contents || contents.replaces(*watched.contents) || gainsState;
  const bool isEarlierAttempts = contents.lead() != nullptr &&
                                 journal_.lineDated(contents.lead()->status->modified) != nullptr &&
                                 !(watched.contents && contents.replaces(*watched.contents));
  watched.isPending &= !isEarlierAttempts;
  watched.contents = std::move(contents);
  if (!watched.isPending) return;
  ++changes_;
  watched.isRetired = false;
  watched.printedStep = round.lastStep ? round.lastStep->step : std::nullopt;
  watched.changedBy = watched.writtenBy = watched.reopenAt = round.clock();
  // The kernel rounds dates down to its tick, and some file systems to the second.
  const Time date = watched.contents->lastWrite(), roundedUp = date + (date == wholeSeconds(date) ? 1000ms : 10ms);
  if (roundedUp >= lastScanAt_) watched.writtenBy = std::min(watched.writtenBy, roundedUp);
  mustFind_ |= watched.save.isFolder && !series_.contains(seriesOf(watched.save.path));
  if (mustFind_) finder_.forget(watched.save.path);
}

// Makes the save as it was last seen a forerunner of the next ones. So a lasting change of shape is soon accepted.
void Watcher::retire(Watched& watched) {
  if (!watched.contents || watched.contents->stamp().bytes == 0 || std::exchange(watched.isRetired, true)) return;
  auto& forerunners = series_[seriesOf(watched.save.path)].forerunners;
  forerunners.push_front({*watched.contents});
  if (forerunners.size() > kForerunnersKept) forerunners.pop_back();
}

Verdict Watcher::verdictOn(Watched& watched, const std::optional<LastStep>& lastStep, Time now, Writer writer) {
  examine(storage_, *watched.contents, {.allFiles = true, .formats = true});
  Witness witness{.writer = writer, .isStill = now > watched.changedBy};
  if (lastStep && lastStep->notBefore > watched.writtenBy) witness.trainedOn = lastStep->notBefore - watched.writtenBy;
  // Where no steps are printed, only living on can show it.
  if (!lastStep && !hasEnded(writer) && now > watched.changedBy + 1s)
    witness.trainedOn = (now - watched.changedBy - 1s) / 2;
  witness.hasSuccessor = std::ranges::any_of(saves_, [&](const auto& entry) {
    return entry.second.isPending && watched.changedBy < now && comesAfter(entry.second.save, watched.save);
  });
  if (watched.whenWhole) {
    witness.whenWhole = watched.contents->replaces(*watched.whenWhole) ? &*watched.whenWhole : nullptr;
    witness.lastWhole = watched.whenWhole->stamp();
  }
  std::vector<Forerunner> forerunners;
  if (const auto series = series_.find(seriesOf(watched.save.path)); series != series_.end()) {
    for (const auto& [contents, isOfSameGroup, isOfThisJob] : series->second.forerunners) {
      const bool isItself = contents.save.path == watched.save.path && !watched.contents->replaces(contents);
      if (!isItself && !comesAfter(contents.save, watched.save)) forerunners.push_back({&contents, isOfSameGroup});
    }
  }
  // Two saves can appear between one scan and the next.
  for (const auto& [path, other] : saves_) {
    const bool isUnjudged = other.isPending && !other.isRetired && other.contents && other.contents->stamp().bytes > 0;
    if (forerunners.size() < kForerunnersKept && isUnjudged && comesAfter(watched.save, other.save))
      forerunners.push_back({&*other.contents, /*isOfSameGroup=*/true});
  }
  return judge(*watched.contents, forerunners, witness);
}

bool Watcher::isByProduct(const Watched& watched) const {
  const auto outranks = [&](const Contents& other) {
    return holdsSavedWork(other) && isOutrankedBy(*watched.contents, other);
  };
  const auto isEarlierOfSeries = [&, series = seriesOf(pathBelow(directory_, watched.save))](const auto& line) {
    return line.second.origin.attempt == 0 && seriesOf(line.first) == series;
  };
  for (const auto& [name, series] : series_) {
    if (series.forerunners.empty() || !outranks(series.forerunners.front().contents)) continue;
    if (series.forerunners.front().isOfThisJob || std::ranges::any_of(journal_.lines, isEarlierOfSeries)) return true;
  }
  return std::ranges::any_of(saves_, [&](const auto& entry) {
    return entry.second.isPending && entry.second.contents && outranks(*entry.second.contents);
  });
}

bool Watcher::isWhole(Watched& watched, const Round& round) {
  if (!watched.contents || !holdsSavedWork(*watched.contents) || isByProduct(watched)) return false;
  // On some storage, reading a file that is being written publishes the part or fails the writer.
  const bool isSaving = !hasEnded(round.writer) && isBeingWritten();
  if (isSaving && watched.changedBy >= round.now) return false;
  const Verdict verdict = verdictOn(watched, round.lastStep, round.now, isSaving ? Writer::Saving : round.writer);
  const auto isFollowedByAnother = [&](const auto& entry) {
    return entry.second.isPending && comesAfter(entry.second.save, watched.save);
  };
  if (verdict.integrity == Integrity::Unknown && std::ranges::any_of(saves_, isFollowedByAnother)) retire(watched);
  if (verdict.integrity != Integrity::Whole) return false;
  // The checks took time, in which it may have been opened again.
  const std::uint64_t changes = changes_;
  reopen(watched, round);
  return changes_ == changes;
}

KeepBy Watcher::wayToKeep(const Watched& watched) {
  const std::string name = seriesOf(watched.save.path);
  Series& series = series_[name];
  if (watched.whenWhole && watched.contents->replaces(*watched.whenWhole)) {
    series.writesInPlace =
        series.writesInPlace == true || std::ranges::any_of(watched.whenWhole->files, [&](const SavedFile& old) {
          const SavedFile* file = watched.contents->find(old.name);
          return file != nullptr && !watched.contents->stillHas(old) && file->status->inode == old.status->inode;
        });
  }
  if (series.writesInPlace.value_or(!isUsedOnce(baseNameOf(watched.save.path)))) return KeepBy::Copy;
  const bool hasEarlier =
      std::ranges::any_of(saves_, [&](const auto& entry) { return comesAfter(watched.save, entry.second.save); });
  return hasEarlier ? KeepBy::Link : KeepBy::LinkOrCopy;
}

std::optional<WholeSave> Watcher::offerNewest(const Round& round) {
  std::vector<Watched*> pending;
  for (auto& [path, watched] : saves_) {
    if (watched.isPending && watched.contents) pending.push_back(&watched);
  }
  std::ranges::sort(pending, std::greater(), [](const Watched* each) {
    return std::pair(each->contents->stamp().modified, trainingOrderOf({each->save.path, each->save.step}));
  });
  pending.resize(std::min(pending.size(), kMostPendingOpened));
  const auto whole = std::ranges::find_if(pending, [&](Watched* each) { return isWhole(*each, round); });
  if (whole == pending.end()) return std::nullopt;

  Watched& watched = **whole;
  ensureJournal();
  WholeSave offer{*watched.contents,
                  {journal_.era, author_.attempt, author_.ranks},
                  wayToKeep(watched),
                  watched.save.step ? watched.save.step : watched.printedStep,
                  watched.save.claim == Claim::Guess && !watched.whenWhole};
  retire(watched);
  watched.whenWhole = watched.contents;
  latest_ = watched.save.path;
  // The saves that it has overtaken come to rest, and need only their lead's date from now on.
  for (auto& [path, other] : saves_) {
    if (std::ranges::find(pending.begin(), whole, &other) != whole) continue;
    other.isPending = false;
    const SavedFile* lead = other.contents ? other.contents->lead() : nullptr;
    if (&other == &watched || lead == nullptr || !other.save.step) continue;
    other.journalDate = lead->status->modified;
    other.contents = other.whenWhole = std::nullopt;
  }
  return offer;
}

std::optional<Time> Watcher::unfinishedChangedBy() const {
  std::optional<Time> last;
  for (const auto& [path, watched] : saves_) {
    if (watched.isPending && watched.contents && watched.changedBy > last && holdsSavedWork(*watched.contents))
      last = watched.changedBy;
  }
  return last;
}

bool Watcher::lastSaveIsAtRisk() const {
  const auto latest = saves_.find(latest_);
  if (latest != saves_.end()) return latest->second.isPending;
  return !latest_.empty() && std::ranges::any_of(saves_, [&](const auto& entry) {
    return entry.second.isPending && seriesOf(entry.first) == seriesOf(latest_);
  });
}

void Watcher::followUnfinishedSave() {
  followed_.reset();
  for (const auto& [path, watched] : saves_) {
    if (watched.isPending && watched.contents && (!followed_ || watched.changedBy > followed_->grewAt))
      followed_ = {path, watched.contents->bytes(), watched.changedBy};
  }
}

std::optional<Duration> Watcher::timeForFollowedSave(Time now, const std::optional<LastStep>& lastStep) {
  const auto found = followed_ ? saves_.find(followed_->path) : saves_.end();
  if (found != saves_.end() && found->second.isPending && found->second.contents) {
    Watched& watched = found->second;
    const Contents& contents = *watched.contents;
    if (contents.bytes() > followed_->bytes) followed_ = {watched.save.path, contents.bytes(), now};
    const Duration left = followed_->grewAt + kLongestPauseOfAFollowedSave - now;
    if (left > 0s && (contents.files.empty() || holdsSavedWork(contents))) {
      if (isBeingWritten()) return left;
      const Verdict verdict = verdictOn(watched, std::nullopt, watched.changedBy, Writer::Killed);
      const bool steppedOn = lastStep && lastStep->notBefore > watched.changedBy;
      if (!verdict.flaw.empty() || (verdict.integrity != Integrity::Whole && !steppedOn)) return left;
    }
  }
  followed_.reset();
  return std::nullopt;
}

}  // namespace trainingjob::checkpoints
