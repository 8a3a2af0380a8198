#pragma once

#include "checkpoints/contents.h"
#include "checkpoints/journal.h"

// The last good save, where the script's overwriting and rotation cannot reach it. Each copy is a folder copy-N among
// the operator's own files. It holds the save under its own name, and then a record, without which it does not count.
namespace trainingjob::checkpoints {

enum class KeepBy {
  Link,        // or not at all, since the script keeps earlier saves
  LinkOrCopy,  // since the script may delete the save, but will not write into its files
  Copy,        // which is a reflink where the file system has those
};

struct KeptCopy {
  int number = 0;
  std::string jobUid;
  Origin origin;
  bool isLinked = false;
  Contents original;  // as it was when it was kept
};

class CopyShelf {
 public:
  CopyShelf(Storage& storage, std::string directory) : storage_(storage), directory_(std::move(directory)) {}

  // Reads the records of the copies that are there, the newest first.
  std::vector<KeptCopy> read(const OwnFiles& own) const;

  // Keeps a whole save, all of whose files have their status. Of the earlier copies only the last good one stays.
  // It fails if the disk is short, if `goesOn` returns false, or if the script writes the save again meanwhile.
  bool keep(const Contents& save, const std::string& jobUid, Origin origin, KeepBy way,
            const std::function<bool()>& goesOn);
  // Training has gone on from the newest copy with finite numbers, so no earlier one is needed.
  void confirm();
  // Removes the copies if the next save might not fit beside them, unless they are all that the script has left.
  void giveWayIfShort();
  void clear();

  // Whether every file of a copy is still what was kept. A script can write through a hard link.
  bool isIntact(const KeptCopy& copy) const;
  // Puts a copy where the original was, and moves what lies there aside. The copy stays.
  bool putBack(const KeptCopy& copy) const;
  // Where the copy itself can be loaded from.
  std::string pathOf(const KeptCopy& copy) const;

 private:
  std::string placeOf(int number) const;
  bool duplicate(const Contents& save, const std::string& from, const std::string& to, bool links,
                 const std::function<bool()>& goesOn) const;
  bool hasRoomFor(std::uint64_t bytes) const;
  void removeAllBut(std::initializer_list<int> numbers);

  Storage& storage_;
  std::string directory_;
  int newest_ = 0;
  int lastGood_ = 0;
  std::optional<Contents> lastWhole_;  // the last save that it was asked to keep, while there may be a copy
};

}  // namespace trainingjob::checkpoints
