#pragma once

#include <deque>

#include "checkpoints/judge.h"
#include "checkpoints/kept_copy.h"
#include "checkpoints/save_finder.h"

namespace trainingjob::checkpoints {

// The latest evidence that the attempt is still training.
struct LastStep {
  Time notBefore;  // by this machine's wall clock: a step was finished at this time or later
  std::optional<std::int64_t> step;
  bool isFinite = true;              // its last loss and gradient, if it gave any
  std::optional<Time> lastFiniteAt;  // when it last gave finite ones; empty for a script that gives none
};

// A save that has become whole.
struct WholeSave {
  Contents contents;
  Origin origin;
  KeepBy keepBy = KeepBy::Link;
  std::optional<std::int64_t> step;  // by its name, or else the one printed as it was written
  bool isGuess = false;              // it is worth keeping, but only a second writing will show that it is a save
};

// Finds the whole saves that one attempt writes into a directory. Its calls grow with what is new, and not with what
// is there. It writes nothing but the journal. Not thread-safe, and its calls block for as long as the storage does.
class Watcher {
 public:
  using Writer = Witness::Writer;

  // Notes what is there already, none of which is this attempt's until it has been written again. A watcher that
  // takes over from another of the same attempt goes by that one's journal.
  Watcher(Storage& storage, const std::string& directory, Author author, bool takesOver = false);

  // Returns the save at that path if it is still as the attempt found it. Later saves are compared with it.
  std::optional<WholeSave> adopt(const std::string& resumedFrom);

  // Returns the newest save that has become whole since the last call. `clock` gives this machine's wall time.
  std::optional<WholeSave> scan(const std::function<Time()>& clock, const std::optional<LastStep>& lastStep,
                                Writer writer);

  // Picks the save that changed last, for a stop to wait for.
  void followUnfinishedSave();
  // Returns how much longer that one has to grow again, or nothing once it is finished or has stood still too long.
  std::optional<Duration> timeForFollowedSave(Time now, const std::optional<LastStep>& lastStep);

  // Removes the journal, unless the saves' dates alone would put them in the wrong order.
  void retireJournal();

  // How often a save of this attempt has been seen to change.
  std::uint64_t changes() const { return changes_; }
  // When a save that is not yet whole last changed.
  std::optional<Time> unfinishedChangedBy() const;
  // Whether the script has begun to write over a whole save, or has deleted it, and no later one is whole.
  bool lastSaveIsAtRisk() const;

  // Whether a process of this pod has a save open. It is asked only when the answer matters.
  std::function<bool()> isBeingWritten = [] { return false; };

 private:
  struct Watched {
    Save save;
    std::optional<Time> journalDate;  // of its lead file, while it is an earlier attempt's
    std::optional<Contents> contents;
    std::optional<Contents> whenWhole;  // or as the attempt found it
    std::optional<std::int64_t> printedStep;
    Time changedBy;  // when its last change was seen
    Time writtenBy;  // the same, or earlier if the storage's clock seems to agree with ours
    Time askedAt;
    Time reopenAt;
    std::size_t peeks = 0;
    bool isPending = false;  // it was written by this attempt, and has not been offered since
    bool isRetired = false;  // this writing of it is among its series' forerunners
  };

  struct Series {
    struct Member {
      Contents contents;
      bool isOfSameGroup = true;
      bool isOfThisJob = true;
    };
    std::deque<Member> forerunners;  // the newest first
    std::optional<bool> writesInPlace;
  };

  struct Round {
    const std::function<Time()>& clock;
    Time now;
    std::optional<LastStep> lastStep;
    Writer writer;
  };

  void trackSaves(const Round& round);
  std::vector<Watched*> restingSavesDue(const Round& round);
  bool seemsChanged(Watched& watched);
  void reopen(Watched& watched, const Round& round);
  void retire(Watched& watched);
  Verdict verdictOn(Watched& watched, const std::optional<LastStep>& lastStep, Time now, Writer writer);
  bool isByProduct(const Watched& watched) const;
  bool isWhole(Watched& watched, const Round& round);
  std::optional<WholeSave> offerNewest(const Round& round);
  KeepBy wayToKeep(const Watched& watched);
  void ensureJournal();

  Storage& storage_;
  std::string directory_;
  Author author_;
  SaveFinder finder_;
  Journal journal_;
  bool journalIsWritten_ = false;
  Time lastScanAt_;
  bool mustFind_ = true;
  bool hasTracked_ = false;
  std::map<std::string, Watched> saves_;
  std::map<std::string, Series> series_;
  std::string latest_;  // the path of the save that was last offered or adopted
  struct Followed {
    std::string path;
    std::uint64_t bytes = 0;
    Time grewAt;
  };
  std::optional<Followed> followed_;
  std::uint64_t changes_ = 0;
};

}  // namespace trainingjob::checkpoints
