#include "checkpoints/scan.h"

#include <algorithm>

#include "base/paths.h"
#include "checkpoints/judge.h"
#include "checkpoints/names.h"
#include "checkpoints/reported_saves.h"
#include "checkpoints/series.h"
#include "checkpoints/survey.h"

namespace trainingjob::checkpoints {
namespace {

constexpr std::size_t kMostJudged = 16;
constexpr std::size_t kMostUnsoundOfASeries = 6;
constexpr std::size_t kForerunners = 2;
// For the files beyond the sample of a save that is whole by that sample.
constexpr Duration kLongestDoubleCheck = 750ms;

class Scanner {
 public:
  Scanner(Storage& storage, const ScanRequest& request)
      : storage_(storage), request_(request), memory_(request.memory), directory_(plainPath(request.directory)) {}

  Scan run() {
    const OwnFiles own = OwnFiles::in(storage_, directory_);
    journal_ = request_.journal != nullptr ? *request_.journal : readJournal(storage_, directory_, own);
    copies_ = CopyShelf(storage_, directory_).read(own);
    jobUid_ = request_.onlyLastAttempt ? journal_.author.jobUid : request_.jobUid;
    findSaves();
    judgeNewest();
    doubtSiblingsOfTornSaves();
    findRescue();
    findStrayFile();
    for (const Surveyed& each : all_) scan_.result.lastWrite = std::max(scan_.result.lastWrite, each.date);
    for (const SeenSave& seen : scan_.result.saves)
      scan_.result.lastWrite = std::max<std::optional<Time>>(scan_.result.lastWrite, seen.stamp.modified);
    return std::move(scan_);
  }

 private:
  void findSaves() {
    SaveFinder::Found found = SaveFinder(storage_, directory_).find();
    strayFiles_ = std::move(found.strayFiles);
    for (const std::string& path : memory_.paths()) {
      if (!liesUnder(path, directory_) || liesUnder(path, ownFolderIn(directory_))) continue;
      remembered_.push_back(plainPath(path));
      addReportedSaves(storage_, directory_, remembered_.back(), found.saves);
    }
    std::erase_if(found.saves, [](const Save& save) { return !isValidCheckpointPath(save.path); });
    all_ = surveySaves(storage_, directory_, std::move(found.saves), journal_, jobUid_, remembered_);
    for (Surveyed& each : all_) seriesMembers_[seriesOf(each.save.path)].push_back(&each);
  }

  bool isRemembered(const Save& save) const {
    return std::ranges::find(remembered_, loadablePath(save.path)) != remembered_.end();
  }

  bool countsAsOwn(const Origin& origin) const {
    return origin.attempt > 0 || memory_.resumesExisting || journal_.era == 0;
  }

  // Returns those to judge, in order. One series, such as the folders of sample images, must not crowd out the others.
  std::vector<Surveyed*> likeliest() {
    std::vector<Surveyed*> chosen;
    std::map<std::string, std::size_t> chosenOf;
    const auto highest = std::ranges::max_element(all_, {}, [](const Surveyed& each) { return each.save.step; });
    for (Surveyed& each : all_) {
      if (request_.onlyLastAttempt && each.origin.era < journal_.era) break;
      const bool hasRoom = chosen.size() < kMostJudged &&
                           ++chosenOf[seriesOf(each.save.path)] <= request_.enoughWhole + kMostUnsoundOfASeries;
      if (hasRoom || isRemembered(each.save) || &each == &*highest) chosen.push_back(&each);
    }
    return chosen;
  }

  // Returns the save and its forerunners.
  std::span<Surveyed* const> withForerunners(const Surveyed& surveyed) const {
    const auto& series = seriesMembers_.at(seriesOf(surveyed.save.path));
    const auto first = std::ranges::find(series, &surveyed);
    return {first, std::min<std::size_t>(1 + kForerunners, series.end() - first)};
  }

  // Learns the sampled files of those saves, and of their forerunners.
  void open(const std::vector<Surveyed*>& saves) {
    std::set<Surveyed*> unique;
    for (const Surveyed* each : saves) std::ranges::copy(withForerunners(*each), std::inserter(unique, unique.end()));
    const std::vector<Surveyed*> needed(unique.begin(), unique.end());
    storage_.forEach(needed.size(), [&](std::size_t index) {
      if (!needed[index]->contents) needed[index]->contents = listContents(storage_, needed[index]->save);
    });
    std::vector<Contents*> contents;
    contents.reserve(needed.size());
    for (Surveyed* each : needed) contents.push_back(&*each->contents);
    examine(storage_, contents, {.formats = true});
  }

  const KeptCopy* copyOf(const Save& save) const {
    const auto found =
        std::ranges::find(copies_, save.path, [](const KeptCopy& copy) { return copy.original.save.path; });
    return found != copies_.end() ? &*found : nullptr;
  }

  // A save that is overwritten in place, or that was deleted before the next was written, has only its copy before it.
  std::vector<Forerunner> forerunnersOf(const Surveyed& surveyed) const {
    std::vector<Forerunner> forerunners;
    const auto add = [&](const Contents& contents, const Origin& origin) {
      if ((countsAsOwn(origin) || !countsAsOwn(surveyed.origin)) && contents.stamp().bytes > 0)
        forerunners.push_back({&contents, origin.ranks == surveyed.origin.ranks});
    };
    for (const Surveyed* earlier : withForerunners(surveyed).subspan(1)) add(*earlier->contents, earlier->origin);
    for (const KeptCopy& copy : copies_) {
      const bool isBefore = seriesOf(copy.original.save.path) == seriesOf(surveyed.save.path) &&
                            std::pair(copy.origin.era, copy.original.lastWrite()) <
                                std::pair(surveyed.origin.era, surveyed.contents->lastWrite());
      if (forerunners.empty() && isBefore) add(copy.original, copy.origin);
    }
    return forerunners;
  }

  Witness witnessOf(const Surveyed& surveyed) const {
    Witness witness;
    const bool isOfLastAttempt = surveyed.origin.era == journal_.era;
    if (memory_.writerFinished && isOfLastAttempt) witness.writer = Witness::Writer::Finished;
    if (memory_.isFirstScan || request_.onlyLastAttempt) witness.writer = Witness::Writer::Unwatched;
    const auto& series = seriesMembers_.at(seriesOf(surveyed.save.path));
    if (const auto self = std::ranges::find(series, &surveyed); self != series.begin()) {
      const Surveyed& next = **std::prev(self);
      witness.hasSuccessor =
          next.origin.era == surveyed.origin.era &&
          std::is_gt(compareCheckpoints({next.save.path, next.save.step}, {surveyed.save.path, surveyed.save.step}));
    }
    const auto isThisOne = [&](const Checkpoint& known) {
      return plainPath(known.path) == loadablePath(surveyed.save.path);
    };
    for (const auto* list : {&memory_.reported, &memory_.saves}) {
      const auto known = std::ranges::find_if(*list, isThisOne);
      if (known == list->end()) continue;
      witness.wasReported |= list == &memory_.reported || !known->stamp;
      if (known->stamp) witness.lastWhole = known->stamp;
    }
    if (const KeptCopy* copy = copyOf(surveyed.save)) witness.whenWhole = &copy->original;
    return witness;
  }

  Verdict verdictOn(Surveyed& surveyed) {
    Contents& contents = *surveyed.contents;
    const Witness witness = witnessOf(surveyed);
    // Under a reported name, a folder can be anything, such as the parent of many saves.
    const bool isOpaque = surveyed.save.claim == Claim::Report && (surveyed.save.isFolder || contents.files.empty());
    if (isOpaque)
      return {witness.wasReported || witness.hasSuccessor || witness.writer == Witness::Writer::Finished
                  ? Integrity::Whole
                  : Integrity::Unknown};
    const auto forerunners = forerunnersOf(surveyed);
    Verdict bySample = judge(contents, forerunners, witness);
    if (bySample.integrity == Integrity::Torn || std::ranges::all_of(contents.files, &SavedFile::isSampled))
      return bySample;
    const bool mayStopEarly = bySample.integrity == Integrity::Whole && isUsedOnce(baseNameOf(surveyed.save.path));
    if (!doubleCheckUntil_) doubleCheckUntil_ = storage_.uptime() + kLongestDoubleCheck;
    examine(storage_, contents,
            {.allFiles = true, .formats = true, .until = mayStopEarly ? doubleCheckUntil_ : std::nullopt});
    return judge(contents, forerunners, witness);
  }

  bool isByProduct(const Surveyed& surveyed, const std::vector<Surveyed*>& opened) const {
    if (surveyed.save.claim == Claim::Report || std::ranges::any_of(memory_.reported, [&](const Checkpoint& known) {
          return isLikeAny(loadablePath(surveyed.save.path), {known});
        }))
      return false;
    // A model that no job of ours is known to have written may be one to start from, such as pretrained weights.
    const bool mayBeInput = surveyed.origin.era == 0 && (journal_.era > 0 || memory_.isFirstScan) &&
                            (!memory_.resumesExisting || holdsOnlyWeights(*surveyed.contents));
    if (surveyed.save.claim == Claim::Export || (surveyed.save.claim == Claim::Guess && mayBeInput)) return true;
    // Another job's script may have saved in a form that this one has given up.
    const bool isOlderThanTheJob = seriesMembers_.at(seriesOf(surveyed.save.path)).back()->origin.attempt == 0;
    const auto outranks = [&](const Contents& other, const Origin& origin) {
      return (origin.attempt > 0 || isOlderThanTheJob) && isOutrankedBy(*surveyed.contents, other);
    };
    return std::ranges::any_of(opened,
                               [&](const Surveyed* other) {
                                 return other->contents && holdsSavedWork(*other->contents) &&
                                        outranks(*other->contents, other->origin);
                               }) ||
           std::ranges::any_of(copies_, [&](const KeptCopy& copy) { return outranks(copy.original, copy.origin); });
  }

  void judgeNewest() {
    const std::vector<Surveyed*> chosen = likeliest();
    std::map<std::string, std::size_t> wholeOf, openedOf;
    std::vector<Surveyed*> first;
    std::ranges::copy_if(chosen, std::back_inserter(first), [&](const Surveyed* each) {
      return ++openedOf[seriesOf(each->save.path)] <= request_.enoughWhole || isRemembered(each->save);
    });
    open(first);
    for (Surveyed* each : chosen) {
      std::size_t& whole = wholeOf[seriesOf(each->save.path)];
      const bool isHighest = std::ranges::all_of(
          chosen, [&](const Surveyed* other) { return other == each || other->save.step < each->save.step; });
      if ((whole >= request_.enoughWhole && !isRemembered(each->save) && !isHighest) ||
          scan_.result.saves.size() + 1 >= kMaxSavesInAScan)
        continue;
      open({each});
      if (each->save.claim != Claim::Report && !holdsSavedWork(*each->contents)) continue;
      const SeenSave seen = describe(*each, first);
      whole += seen.integrity == Integrity::Whole ? 1 : 0;
      if (seen.integrity == Integrity::Whole && countsAsOwn(each->origin))
        soundSeries_.insert(seriesOf(each->save.path));
      if (newestWhole_ == nullptr && seen.integrity == Integrity::Whole && !seen.isByProduct &&
          countsAsOwn(each->origin))
        newestWhole_ = each;
      scan_.result.saves.push_back(seen);
    }
  }

  // Files of one step are loaded together, as a generator's and a discriminator's are, unless one is a mere export.
  void doubtSiblingsOfTornSaves() {
    std::vector<SeenSave>& saves = scan_.result.saves;
    const auto folderOf = [](const SeenSave& save) { return save.path.substr(0, save.path.rfind('/')); };
    for (const SeenSave& torn : saves) {
      const auto isSoundMember = [&](const SeenSave& other) {
        return other.integrity == Integrity::Whole && !other.isByProduct && seriesOf(other.path) == seriesOf(torn.path);
      };
      if (torn.integrity != Integrity::Torn || !torn.step || std::ranges::none_of(saves, isSoundMember)) continue;
      for (SeenSave& sibling : saves) {
        if (sibling.integrity != Integrity::Whole || sibling.step != torn.step || sibling.attempt != torn.attempt ||
            folderOf(sibling) != folderOf(torn) || seriesOf(sibling.path) == seriesOf(torn.path))
          continue;
        sibling.integrity = Integrity::Unknown;
        sibling.flaw = std::string(baseNameOf(torn.path)) + ", of the same step, is torn";
      }
    }
  }

  bool isTainted(const Save& save, const Origin& origin, const SaveStamp& stamp) const {
    return followsDivergence({save.path, save.step, origin.attempt, Time(), stamp}, memory_.divergences);
  }

  SeenSave describe(Surveyed& surveyed, const std::vector<Surveyed*>& opened) {
    const Save& save = surveyed.save;
    Verdict verdict = verdictOn(surveyed);
    const KeptCopy* copy = copyOf(save);
    const bool isWrittenAgain = isRemembered(save) || request_.onlyLastAttempt ||
                                (copy != nullptr && surveyed.contents->replaces(copy->original));
    if (save.claim == Claim::Guess && verdict.integrity == Integrity::Whole && !isWrittenAgain)
      verdict = {Integrity::Unknown, "it was written only once, and its name does not say that it is a save"};
    SaveStamp stamp = surveyed.contents->stamp();
    // A link or a prefix has no files of its own.
    if (surveyed.contents->files.empty()) stamp.modified = surveyed.date.value_or(Time());
    if (isTainted(save, surveyed.origin, stamp))
      verdict = {Integrity::Torn, "it was written after the last finite loss of a run that diverged"};
    return {std::string(save.claim == Claim::Report ? save.path : loadablePath(save.path)),
            save.step,
            stamp,
            verdict.integrity,
            verdict.flaw,
            surveyed.origin.attempt,
            isByProduct(surveyed, opened)};
  }

  // Returns what has become of a copy's original, or nothing if the copy is not needed.
  std::string fateOf(const KeptCopy& copy) const {
    const Save& save = copy.original.save;
    const auto& seen = scan_.result.saves;
    const auto original = std::ranges::find(seen, loadablePath(save.path), &SeenSave::path);
    if (original != seen.end() && original->integrity == Integrity::Whole) return "";
    if (original != seen.end() && copyIsOriginal(copy)) return "";
    if (original != seen.end())
      return original->flaw.empty() ? "its writer was killed before training went on" : original->flaw;
    // A script that deletes its newest saves and leaves older ones has rolled back on purpose.
    const bool isListed =
        std::ranges::any_of(all_, [&](const Surveyed& each) { return each.save.path == save.path && each.date; });
    return isListed || soundSeries_.contains(seriesOf(save.path)) ? "" : "it had been deleted";
  }

  bool copyIsOriginal(const KeptCopy& copy) const {
    return std::ranges::any_of(all_, [&](const Surveyed& each) {
      return each.save.path == copy.original.save.path && each.contents && each.contents->isSameWriting(copy.original);
    });
  }

  void findRescue() {
    for (const KeptCopy& copy : copies_) {
      if (isTainted(copy.original.save, copy.origin, copy.original.stamp())) continue;
      const bool isOurs = copy.jobUid == jobUid_ || memory_.resumesExisting;
      const bool isNewer =
          newestWhole_ == nullptr || std::pair(copy.origin.era, copy.original.lastWrite()) >
                                         std::pair(newestWhole_->origin.era, newestWhole_->contents->lastWrite());
      std::string fate = isOurs && isNewer ? fateOf(copy) : "";
      if (fate.empty()) return;
      if (!CopyShelf(storage_, directory_).isIntact(copy)) continue;
      scan_.rescue = copy;
      scan_.rescueReason = std::move(fate);
      return;
    }
  }

  // Names the likeliest file to be a save that was not recognized. Where there are saves, it must be like one, and
  // newer.
  void findStrayFile() {
    constexpr std::size_t kMostAsked = 16;
    const auto newest = std::ranges::find(scan_.result.saves, false, &SeenSave::isByProduct);
    const bool hasSave = newest != scan_.result.saves.end();
    std::erase_if(strayFiles_, [&](const std::string& path) {
      const std::string_view name = baseNameOf(path);
      const auto seen = std::ranges::find(scan_.result.saves, path, &SeenSave::path);
      if (seen != scan_.result.saves.end()) return !seen->isByProduct;
      return (hasSave && (!isStateFile(name) || readFileName(name).kind == NameKind::Part)) ||
             seriesMembers_.contains(seriesOf(path));
    });
    strayFiles_.resize(std::min(strayFiles_.size(), kMostAsked));
    std::vector<FileStatus> statuses(strayFiles_.size());
    storage_.forEach(statuses.size(),
                     [&](std::size_t i) { statuses[i] = storage_.statusOf(strayFiles_[i]).value_or(FileStatus()); });
    std::uint64_t largest = hasSave ? newest->stamp.bytes / 10 : 0;
    for (std::size_t i = 0; i < statuses.size(); ++i) {
      if (statuses[i].size <= largest || (hasSave && statuses[i].modified <= newest->stamp.modified + 1s)) continue;
      largest = statuses[i].size;
      scan_.result.otherFile = strayFiles_[i];
    }
  }

  Storage& storage_;
  const ScanRequest& request_;
  const SaveMemory& memory_;
  std::string directory_;
  std::string jobUid_;
  Journal journal_;
  std::vector<KeptCopy> copies_;
  std::vector<std::string> remembered_;
  std::vector<std::string> strayFiles_;
  std::vector<Surveyed> all_;  // the newest first
  std::map<std::string, std::vector<Surveyed*>> seriesMembers_;
  std::set<std::string> soundSeries_;  // those in which the job has a whole save
  const Surveyed* newestWhole_ = nullptr;
  std::optional<Duration> doubleCheckUntil_;
  Scan scan_;
};

}  // namespace

Scan scanSaves(Storage& storage, const ScanRequest& request) { return Scanner(storage, request).run(); }

ScanResult scanAndRestore(Storage& storage, const ScanRequest& request, const std::function<bool()>& mayWrite) {
  Scan scan = scanSaves(storage, request);
  if (!scan.rescue) return std::move(scan.result);
  const KeptCopy& copy = *scan.rescue;
  const CopyShelf shelf(storage, plainPath(request.directory));
  const std::string original(loadablePath(copy.original.save.path));
  SeenSave restored{original,
                    copy.original.save.step,
                    copy.original.stamp(),
                    Integrity::Whole,
                    "",
                    copy.jobUid == request.jobUid ? copy.origin.attempt : 0};
  if (mayWrite() && shelf.putBack(copy)) {
    std::erase_if(scan.result.saves, [&](const SeenSave& seen) { return seen.path == original; });
  } else {
    restored.path = loadablePath(shelf.pathOf(copy));
  }
  // Every save that is left is either older or unsound.
  scan.result.saves.insert(scan.result.saves.begin(), std::move(restored));
  scan.result.lastWrite = std::max<std::optional<Time>>(scan.result.lastWrite, copy.original.lastWrite());
  scan.result.restored = original + " comes from the kept copy, because " + scan.rescueReason;
  return std::move(scan.result);
}

ScanResult joinScans(ScanResult directory, ScanResult workingFolder) {
  // 2 for a save of the job's own, and 1 for one that was there before it.
  const auto claimOf = [](const ScanResult& scanResult) {
    int claim = 0;
    for (const SeenSave& save : scanResult.saves)
      claim = std::max(claim, save.isByProduct ? 0 : save.attempt > 0 ? 2 : 1);
    return claim;
  };
  if (claimOf(workingFolder) > claimOf(directory)) std::swap(directory, workingFolder);
  directory.lastWrite = std::max(directory.lastWrite, workingFolder.lastWrite);
  if (directory.saves.empty()) directory.saves = std::move(workingFolder.saves);
  return directory;
}

}  // namespace trainingjob::checkpoints
