#pragma once

#include <deque>
#include <set>

#include "mirror/archive.h"

namespace trainingjob::mirror {

// One pod's place in an attempt.
struct Member {
  std::string jobUid;
  int attempt = 0;
  int rank = 0;  // among the pods that train; the chief's is 0
  int pods = 1;
  int ranks = 0;      // of the framework's group
  Time podStartedAt;  // what is older on its disk is no work of the job's
};

// What goes into a pod's next part.
struct Occasion {
  std::string save;                                        // the path of the save that the round is for, if any
  std::optional<checkpoints::Contents> whole;              // on the chief: its own share of that save
  Step step;                                               // of that save
  std::set<std::string> openFiles;                         // which wait for a later round
  bool isLast = false;                                     // the command has ended
  std::map<std::string, checkpoints::FileStatus> results;  // files of the working folder that are kept besides
};

// One pod's side of the mirror, for one attempt. The chief begins each round, every pod sends its part, and the chief
// joins them before it begins the next. Not thread-safe. Every call blocks, and can throw Trouble or Fenced.
class PodMirror {
 public:
  PodMirror(checkpoints::Storage& disk, Archive archive, Member member)
      : disk_(disk), archive_(std::move(archive)), member_(std::move(member)) {}

  // Gives the pod that save and all else that the command may need. Returns false while the chief has not yet fixed
  // what the attempt starts from. With `fetches` false, it only learns where another process of this pod left off.
  bool restore(const std::string& resumeFrom, bool fetches = true);
  // Brings one more of the saves before that one, which the script may want to rotate, or to load as its best.
  bool hasOlderSaves() const { return !olderSaves_.empty(); }
  void bringOlderSave();

  // What changes from that time on is the script's work.
  void beginAt(Time time) { since_ = time; }
  // In the working folder, only what lies with such saves is mirrored.
  void follow(const std::string& save);
  // Whether the mirror has anything to do in this attempt.
  bool isInUse() const { return layout().directory || !followed_.empty(); }
  bool hasChanges() const { return !changedFiles().empty(); }
  // When this pod last changed a file of that save.
  std::optional<Time> lastChangeOf(const std::string& save) const;

  // Sets the files of the next round's part aside, without the job's folder.
  void prepare(const Occasion& occasion);
  int round() const { return round_; }
  bool isSending() const { return outgoing_.has_value(); }
  std::int64_t bytesToSend() const;
  std::int64_t bytesOfSave() const;
  bool hasUnsentState() const;
  void send();
  // The save of the next round, which may be none, once the chief has sent its part of that.
  std::optional<std::string> saveOfNextRound() const;

  // For the chief. Joins the rounds that are complete, and returns the newest save that has arrived with them.
  // `nextSaveAt` is when the script first saved after the round's save, and `lastFiniteAt` when its loss was last
  // finite.
  std::optional<Checkpoint> settle(std::optional<Time> nextSaveAt, std::optional<Time> lastFiniteAt);
  // Those pods have ended, having sent all that they had. One that had nothing has left no part to say so.
  void excuse(std::set<int> ranks) { excused_ = std::move(ranks); }
  bool isSettled() const { return settled_ >= round_; }
  // Whether every pod had sent its last part when the chief last looked.
  bool allHaveEnded() const { return allHaveEnded_; }
  bool awaitsSave() const { return !wholeInRound_.empty(); }
  // Removes what no image that is kept needs any more.
  bool hasGarbage() const { return hasGarbage_; }
  void collect();
  // For the chief, once the job has ended and its last part is sent. Leaves the folder as plain files.
  // After a failure, all must have ended, or a late peer would lay its share over the save that is chosen.
  void close(bool hasSucceeded, const SaveMemory& memory);

 private:
  using Statuses = std::map<std::string, checkpoints::FileStatus>;

  struct Outgoing {
    struct Source {
      std::string path;  // of the pinned file
      checkpoints::FileStatus pinned;
      checkpoints::FileStatus original;
      bool isOfSave = false;
    };
    PartName name;
    Part part;
    std::map<std::string, Source> sources;  // by the file's name
    bool isWritten = false;
  };

  const Layout& layout() const { return archive_.layout(); }
  bool isChief() const { return member_.rank == 0; }
  bool isOwn(const PartName& part) const;
  void ensureOpen(const SaveMemory& memory = {});
  void checkFence(const Index& index) const;
  std::optional<Image> awaitImage(const std::string& resumeFrom);
  void bring(const Files& files);
  void upload();
  std::optional<Checkpoint> stampSave(Image& image);
  void dropStraySaves(const std::set<std::string>& wanted);
  Statuses filesWithSaves(const std::string& folder, const std::set<std::string>& series) const;
  Statuses writtenFiles() const;
  Statuses changedFiles() const;
  std::vector<std::string> removedPaths() const;
  Outgoing::Source pin(const std::string& path, const checkpoints::FileStatus& status, std::size_t number);
  bool dropSpoiltFiles();
  void followDeletions(const Index& index);
  bool mixesWritings(const Image& image, std::optional<Time> nextSaveAt) const;
  void forgetOldImages(std::optional<Time> lastFiniteAt);

  checkpoints::Storage& disk_;
  Archive archive_;
  Member member_;
  Time since_;
  std::optional<Term> term_;
  std::map<std::string, std::set<std::string>> followed_;  // the series in each folder
  Statuses known_;                                         // by name: the files here that the job's folder has too
  std::map<std::string, int> sentInRound_;
  std::deque<Files> olderSaves_;
  int round_ = 0;
  std::optional<Outgoing> outgoing_;
  bool linksHold_ = true;  // the script has not written into a file while that was being sent

  int settled_ = 0;
  bool hasGarbage_ = false;
  bool allHaveEnded_ = false;
  std::set<int> excused_;
  std::map<int, Image> images_;                        // that are kept, by their rounds
  std::map<int, checkpoints::Contents> wholeInRound_;  // until that round is settled
};

}  // namespace trainingjob::mirror
