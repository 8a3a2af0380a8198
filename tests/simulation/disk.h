#pragma once

#include <map>

#include "checkpoints/watcher.h"
#include "container.h"
#include "habits.h"
#include "support/memory_storage.h"

namespace trainingjob::simulation {

// The checkpoint directory, as files that the real scan, watcher and kept copy work on. It outlives the jobs, so one
// that is applied again finds the saves of the last.
class Disk {
 public:
  // One writing of a save.
  struct Save {
    std::string jobUid;
    int step = 0;
    bool finished = false;
    bool poisoned = false;  // it looks whole, but no script can load it
  };

  Disk(const Universe& universe, const Habits& habits);

  // Until it is finished the save is torn, and it stays so if its writer dies.
  void beginWrite(const Script& chief);
  // Also deletes the saves that the script no longer keeps. A save that loses a shard gets its marker all the same.
  void finishWrite(const Script& chief, bool losesShard);
  void poisonNewest();

  std::string pathOf(int step) const;
  // Returns what lies where the save of that step would, or nothing. A save that is overwritten may be of any step.
  std::optional<Save> find(int step) const;
  // Returns the step of the newest whole save that the job may use, in its place or in a kept copy, or 0.
  int newestWhole(const std::string& jobUid) const;
  bool hasHadWholeSave(const std::string& jobUid) const;
  bool holdsSaveOfAnotherJob(const std::string& jobUid) const;

  bool isSlow() const { return habits_.diskIsSlow && !universe_.calm; }

  // What a supervisor does in the directory.
  ScanResult scan(const PodObject& chief, int attempt, const SaveMemory& memory, bool mayWrite);
  void startWatching(const Script& chief);
  std::optional<SaveStamp> seeSave(const Script& chief);
  // What a pod's guard finds.
  std::string refusalOfSavesFromBefore(Time start);

 private:
  std::vector<std::string> shardsOf(int step) const;
  std::string contentOf(std::size_t serial) const;
  std::optional<std::size_t> wholeWritingAt(const std::string& firstShard) const;
  void setClockBy(const PodObject& pod);
  void keep(const Script& chief, const std::optional<checkpoints::WholeSave>& save);

  const Universe& universe_;
  const Habits& habits_;
  MemoryStorage storage_;
  std::vector<Save> writings_;  // by their serial numbers, which the files hold
  std::map<const Script*, std::size_t> underWay_;
  std::map<const Script*, checkpoints::Watcher> watchers_;
  std::map<const Script*, checkpoints::CopyShelf> shelves_;
};

}  // namespace trainingjob::simulation
