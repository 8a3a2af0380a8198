#pragma once

#include <map>

#include "checkpoints/storage.h"

namespace trainingjob::checkpoints {

// Who writes a save.
struct Author {
  std::string jobUid;
  int attempt = 0;
  int ranks = 0;  // 0 if that is not known

  bool operator==(const Author&) const = default;
};

// Where a save stands among the attempts of all the jobs that have used the folder.
struct Origin {
  int era = 0;      // the number of the journal under which it was written, or 0 if there was none
  int attempt = 0;  // 0 unless the journal's own job wrote it
  int ranks = 0;
};

// A list of the saves that were in the folder when an attempt began. Whatever it does not list, or lists with another
// date, was written by that attempt. So saves can be ordered though the attempts' clocks disagree.
struct Journal {
  struct Line {
    Origin origin;
    std::optional<Time> date;  // of the save's lead file, if there was time to ask
  };

  int era = 0;  // 0 if the folder has no journal
  Author author;
  std::map<std::string, Line> lines;  // by the path below the directory

  // Returns the line of the save that had this date, under whatever name, or null. A rename leaves the date alone.
  const Line* lineDated(Time date) const;
  // Returns the line of a save, or null if that was written after the journal. The date may be unknown.
  const Line* lineOf(const std::string& relativePath, std::optional<Time> date) const;
  // Returns the origin of a save as that job sees it.
  Origin originOf(const std::string& relativePath, std::optional<Time> date, const std::string& jobUid) const;
};

// The files that the operator has left in a checkpoint directory, each kind by its number, the highest first.
struct OwnFiles {
  std::vector<int> journals;
  std::vector<int> copies;

  static OwnFiles in(Storage& storage, const std::string& directory);
};

// Returns the newest journal that was written to its end.
Journal readJournal(Storage& storage, const std::string& directory, const OwnFiles& own);
// Writes the journal under a new name, and removes the earlier ones. Returns whether it worked.
bool writeJournal(Storage& storage, const std::string& directory, const OwnFiles& own, const Journal& journal);

}  // namespace trainingjob::checkpoints
