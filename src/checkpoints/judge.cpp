#include "checkpoints/judge.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "api/timing.h"
#include "base/text.h"
#include "checkpoints/names.h"
#include "checkpoints/series.h"

namespace trainingjob::checkpoints {
namespace {

using Writer = Witness::Writer;

// How far apart the dates of files may be that were finished in the other order.
constexpr Duration kDatingSlack = kClockSkew;
// For how long training must go on after a save whose end cannot be checked, since it may be written in the background.
constexpr Duration kTrainingThatProves = 5s;

bool isMarker(const SavedFile& file) { return file.role == SavedFile::Role::Marker; }
std::string folderOf(const SavedFile& file) { return file.name.substr(0, file.name.rfind('/') + 1); }

bool hasFile(const Contents& save, const auto& test) { return std::ranges::any_of(save.files, test); }

bool lacksAShard(const Contents& save) {
  static const RE2 kShard(R"((.*)-(\d{5})-of-(\d{5})(?:\.\w+)?)");
  std::map<std::pair<std::string, std::size_t>, std::set<std::string>> numbersOfSet;
  for (const SavedFile& file : save.files) {
    std::string stem, number;
    std::size_t count = 0;
    // Where each rank writes some shards of a set, the stem holds its rank.
    if (file.holdsState() && contains(file.name, "-of-") && RE2::FullMatch(file.name, kShard, &stem, &number, &count))
      numbersOfSet[{shapeOf(stem), count}].insert(number);
  }
  return std::ranges::any_of(numbersOfSet, [](const auto& set) { return set.second.size() < set.first.second; });
}

// Some files cannot be read without another: TensorFlow's index, and the shards of torch.distributed.checkpoint.
bool lacksItsCounterpart(const Contents& save, const std::set<std::string_view>& names, const SavedFile& file) {
  if (file.name.ends_with(".index")) {
    const std::string data = std::string(loadablePath(file.name)) + ".data-";
    return !hasFile(save, [&](const SavedFile& other) { return other.name.starts_with(data); });
  }
  // Without collectives, each rank writes __RANK.metadata for its __RANK_N.distcp.
  return file.name.ends_with(".distcp") && !names.contains(folderOf(file) + ".metadata") &&
         !names.contains(file.name.substr(0, file.name.rfind('_')) + ".metadata");
}

// Returns what proves that the save cannot be loaded.
std::string findTear(const Contents& save) {
  if (!save.save.unfinishedFlag.empty()) return save.save.unfinishedFlag + " lies beside it";
  const bool leadIsEmpty =
      !save.save.isFolder && save.lead() != nullptr && save.lead()->status && save.lead()->status->size == 0;
  if (save.stamp().bytes == 0 || leadIsEmpty) return "it is empty";
  std::set<std::string_view> names;
  for (const SavedFile& file : save.files) names.insert(file.name);
  for (const SavedFile& file : save.files) {
    if (save.save.isFolder && saysUnfinished(baseNameOf(file.name))) return "it holds " + file.name;
    if (file.format == Integrity::Torn) return file.name + " is cut short";
    if (file.holdsState() && lacksItsCounterpart(save, names, file))
      return file.name + " lacks the file that goes with it";
  }
  return lacksAShard(save) ? "a shard is missing" : "";
}

struct Kind {
  std::size_t count = 0;
  std::size_t empty = 0;
  bool holdsState = false;
  std::string example;
};

// Returns the files of a save by the shapes of their names. As a pattern for later saves, it leaves out what was added
// once the save was done.
std::map<std::string, Kind> kindsIn(const Contents& save, bool asPattern) {
  Time markedAt = Time::max() - kLongestPauseInASave;
  for (const SavedFile& file : save.files) {
    if (isMarker(file) && file.status && folderOf(file).empty()) markedAt = file.status->modified;
  }
  const Time lastWrite = std::min(save.lastWrite(), markedAt);
  std::map<std::string, Kind> kinds;
  for (const SavedFile& file : save.files) {
    const Time latest = (file.role == SavedFile::Role::Side ? lastWrite : markedAt) + kLongestPauseInASave;
    const bool mayBeAdded = file.status ? file.status->modified > latest : !file.holdsState();
    if (isTemporary(file.name) || (asPattern && mayBeAdded)) continue;
    Kind& kind = kinds[shapeOf(file.name)];
    // Files that are named by hashes come in any number.
    kind.count = file.holdsState() && isStateFile(baseNameOf(file.name)) ? kind.count + 1 : 1;
    kind.empty += file.status && file.status->size == 0 ? 1 : 0;
    kind.holdsState |= file.holdsState();
    kind.example = file.name;
  }
  return kinds;
}

// Returns what the save lacks of the files that both forerunners have. An optimizer's state need be in only one of
// them, since a script that dies before it writes that tends to do so again.
std::string findLack(const Contents& save, std::span<const Forerunner> forerunners) {
  const auto own = kindsIn(save, /*asPattern=*/false);
  std::map<std::string, std::size_t> forerunnersAhead;
  for (const auto& [contents, isOfSameGroup] : forerunners) {
    for (const auto& [shape, kind] : kindsIn(*contents, /*asPattern=*/true)) {
      const auto found = own.find(shape);
      std::string lack;
      if (found == own.end()) {
        lack = "it has no file like " + kind.example;
      } else if (isOfSameGroup && found->second.count < kind.count) {
        lack = "it has " + std::to_string(found->second.count) + " files like " + kind.example + ", not " +
               std::to_string(kind.count);
      } else if (found->second.empty > 0 && kind.empty == 0 && !shape.ends_with(".distcp") &&
                 !shape.ends_with(".log")) {
        lack = "a file like " + found->second.example + " is empty";
      }
      if (lack.empty() ||
          (!(kind.holdsState && isOptimizerName(shape)) && ++forerunnersAhead[shape] < forerunners.size()))
        continue;
      return lack + ", unlike the saves before it";
    }
  }
  return "";
}

// A temporary file is the next save, or what is left of an earlier one, unless it is to become a part of this one.
const SavedFile* findPartUnderWay(const Contents& save) {
  const std::string_view lead = baseNameOf(save.save.path);
  const Time savedAt = save.stamp().modified;
  const auto found = std::ranges::find_if(save.files, [&](const SavedFile& file) {
    if (!isTemporary(file.name)) return false;
    if (save.save.isFolder) return file.status && file.status->modified >= savedAt;
    return save.save.step && !file.name.starts_with(lead.substr(0, lead.find('.')));
  });
  return found != save.files.end() ? &*found : nullptr;
}

// The folders of a save that a marker vouches for. The save's own is the empty text.
struct Markers {
  std::set<std::string> folders;
  bool oneIsStale = false;

  explicit Markers(const Contents& save) {
    const auto sizeOf = [](const SavedFile& file) { return file.status ? file.status->size : 0; };
    for (const SavedFile& marker : save.files) {
      if (!isMarker(marker) || !marker.status) continue;
      // Other ranks may add their small files after the marker, but it follows the bulk.
      const std::string folder = folderOf(marker);
      const SavedFile* largest = &marker;
      for (const SavedFile& file : save.files) {
        if (file.holdsState() && file.status && file.name.starts_with(folder) &&
            (largest == &marker || sizeOf(file) > sizeOf(*largest)))
          largest = &file;
      }
      const bool isStale = marker.status->modified + kDatingSlack < largest->status->modified;
      oneIsStale |= isStale;
      if (!isStale) folders.insert(folder);
    }
  }

  bool vouchFor(const SavedFile& file) const {
    return std::ranges::any_of(folders, [&](const std::string& folder) { return file.name.starts_with(folder); });
  }
};

// Compares the save that a tracker beside this one names with this one.
std::partial_ordering compareTracked(const Contents& save) {
  if (!save.tracker || !save.save.step) return std::partial_ordering::unordered;
  const std::string_view named = baseNameOf(save.tracker->text);
  const auto step = stepInName(named);
  const bool isOfThisSeries = seriesOf(named).empty() || seriesOf(named) == seriesOf(baseNameOf(save.save.path));
  const bool isOfEarlierWriting =
      step == save.save.step && save.tracker->modified + kDatingSlack < save.stamp().modified;
  return step && isOfThisSeries && !isOfEarlierWriting ? std::partial_ordering(*step <=> *save.save.step)
                                                       : std::partial_ordering::unordered;
}

// Whether the files that ended the last save at this path are still there, beside others that have been replaced.
bool isHalfReplaced(const Contents& save, const Contents& before) {
  const Time lastPart = before.lastWrite() - kLongestPauseInASave;
  return save.replaces(before) && hasFile(before, [&](const SavedFile& file) {
           return file.role != SavedFile::Role::Side && file.status && file.status->modified >= lastPart &&
                  save.stillHas(file);
         });
}

bool eachFileIsWhole(const Contents& save, const Markers& markers) {
  return std::ranges::all_of(save.files, [&](const SavedFile& file) {
    // TensorFlow writes its index after the data.
    return !file.holdsState() || file.format == Integrity::Whole || contains(file.name, ".data-0") ||
           markers.vouchFor(file);
  });
}

Verdict doubtful(std::string flaw) { return {Integrity::Unknown, std::move(flaw)}; }
Verdict wholeIfProved(bool isProved) { return {isProved ? Integrity::Whole : Integrity::Unknown}; }

// Judges a save that has no flaw so far, and that no marker vouches for.
Verdict judgeUncommitted(const Contents& save, std::span<const Forerunner> forerunners, const Witness& witness,
                         bool eachIsWhole) {
  const bool writerLives = witness.writer == Writer::Saving || witness.writer == Writer::Training;
  // Only a forerunner says which files there must be. Without one, a lone file's companions may be still to come.
  if (eachIsWhole && !forerunners.empty()) return {Integrity::Whole};
  if (eachIsWhole && !save.save.isFolder)
    return wholeIfProved(!writerLives || witness.trainedOn || witness.hasSuccessor ||
                         (witness.isStill && witness.writer == Writer::Training));

  const SaveStamp stamp = save.stamp();
  if (witness.lastWhole && isMuchSmaller(stamp, *witness.lastWhole) && witness.trainedOn < kTrainingThatProves)
    return doubtful("it is smaller than when it was whole");
  if (witness.wasReported) return {Integrity::Whole};
  const auto empty = std::ranges::find_if(
      save.files, [](const SavedFile& file) { return file.holdsState() && file.status && file.status->size == 0; });
  if (forerunners.empty() && empty != save.files.end()) return doubtful(empty->name + " is empty");
  const auto before = forerunners.empty() || !forerunners.front().isOfSameGroup
                          ? std::nullopt
                          : std::optional(forerunners.front().contents->stamp());
  // A loop that prints a step and then writes over its save never trains on from a save that is still there.
  if (!save.save.isFolder && before && stamp.bytes == before->bytes && witness.isStill &&
      witness.writer == Writer::Training)
    return {Integrity::Whole};
  const Duration needed = before && stamp.bytes >= before->bytes ? 0s : kTrainingThatProves;
  if (witness.trainedOn >= needed && (witness.writer != Writer::Saving || witness.hasSuccessor))
    return {Integrity::Whole};
  if (before && isMuchSmaller(stamp, *before)) return doubtful("it is smaller than the save before");
  return wholeIfProved(witness.hasSuccessor || witness.writer == Writer::Finished ||
                       witness.writer == Writer::Unwatched);
}

std::int64_t weightOf(const Contents& save) {
  const SavedFile* lead = save.lead();
  const bool hasOwnParts = save.save.isFolder || lead == nullptr || !lead->status || contains(lead->name, "rank") ||
                           lead->name.ends_with(".index");
  return hasOwnParts ? save.stamp().bytes : static_cast<std::int64_t>(lead->status->size);
}

}  // namespace

Verdict judge(const Contents& save, std::span<const Forerunner> forerunners, const Witness& witness) {
  if (!save.allListed) return doubtful("not all of its files could be listed");
  if (std::string tear = findTear(save); !tear.empty()) return {Integrity::Torn, std::move(tear)};
  const Contents* before = witness.whenWhole;
  const auto isUnchanged = [&](const SavedFile& file) {
    return file.role == SavedFile::Role::Side || save.stillHas(file);
  };
  if (before != nullptr && std::ranges::all_of(before->files, isUnchanged)) return {Integrity::Whole};
  if (std::string lack = findLack(save, forerunners); !lack.empty()) return doubtful(std::move(lack));
  if (const SavedFile* part = findPartUnderWay(save)) return doubtful(part->name + " is still there");

  const Markers markers(save);
  const bool isSettled = witness.trainedOn >= kLongestPauseInASave || witness.hasSuccessor;
  if (before != nullptr && !isSettled && isHalfReplaced(save, *before)) return doubtful("it was being written again");
  if (witness.lastWhole == save.stamp()) return {Integrity::Whole};
  // Where the ranks' clocks differ, the marker of every save can seem too old.
  const bool markersTellTime = forerunners.empty() || !Markers(*forerunners.front().contents).oneIsStale;
  if (markers.oneIsStale && markersTellTime && !isSettled) return doubtful("it was being written again");
  const auto tracked = compareTracked(save);
  if (std::is_lt(tracked) && !witness.hasSuccessor) return doubtful(save.save.tracker + " names an earlier save");
  if (std::is_eq(tracked) || markers.folders.contains("")) return {Integrity::Whole};
  return judgeUncommitted(save, forerunners, witness, eachFileIsWhole(save, markers));
}

bool holdsSavedWork(const Contents& save) {
  const std::string name = lowerCase(baseNameOf(save.save.path));
  const bool isDeclared = !save.save.isFolder || contains(name, "checkpoint") || contains(name, "ckpt");
  return hasFile(save, [&](const SavedFile& file) {
    return isDeclared || isMarker(file) || (file.holdsState() && isStateFile(baseNameOf(file.name)));
  });
}

bool holdsOnlyWeights(const Contents& save) {
  return std::ranges::all_of(save.files, [](const SavedFile& file) {
    const std::string_view name = baseNameOf(file.name);
    const bool isWeights = name.ends_with(".safetensors") || contains(name, "pytorch_model");
    return !file.holdsState() || (isWeights && !isOptimizerName(file.name));
  });
}

bool isOutrankedBy(const Contents& save, const Contents& other) {
  // Weights are a third of a save that also has Adam's state, and half of one with momentum.
  constexpr double kLargestShareOfAnExport = 0.6;
  constexpr std::int64_t kLargestTracker = 65'536;
  static const RE2 kSaysCheckpoint(R"((?i)(checkpoint|ckpt|last|latest)[^/]*$)");
  if (seriesOf(save.save.path) == seriesOf(other.save.path) || other.save.claim <= Claim::Guess) return false;
  const std::int64_t own = weightOf(save), others = weightOf(other);
  if (own < others / 10 && own < kLargestTracker) return true;
  if (others < own / 10 && others < kLargestTracker) return false;
  if (save.save.claim == Claim::Guess) return true;
  if (holdsOnlyWeights(save) != holdsOnlyWeights(other)) return holdsOnlyWeights(save);
  const bool hasOptimizer =
      save.save.isFolder && hasFile(save, [](const SavedFile& file) { return isOptimizerName(file.name); });
  return static_cast<double>(own) < kLargestShareOfAnExport * static_cast<double>(others) && !hasOptimizer &&
         !RE2::PartialMatch(save.save.path, kSaysCheckpoint);
}

}  // namespace trainingjob::checkpoints
