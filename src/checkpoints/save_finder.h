#pragma once

#include <map>
#include <set>

#include "checkpoints/folder_shape.h"

namespace trainingjob::checkpoints {

// Finds the saves under a directory. It tells the folders that are saves from those that hold saves by what lies in
// the newest two of each series, so a thousand saves cost no more calls than two. It remembers each listing.
class SaveFinder {
 public:
  struct Found {
    std::vector<Save> saves;
    std::vector<std::string> strayFiles;
    bool holdsState = false;
  };

  SaveFinder(Storage& storage, std::string directory) : storage_(storage), directory_(std::move(directory)) {}

  // Lists only the folders that it does not know yet.
  Found find();

  // Lists some of the folders that hold saves again: the directory, those that changed last, and one other in turn.
  // Returns whether any has changed.
  bool refreshSome();
  bool refreshAll();
  // Has the next find() list that folder again.
  void forget(const std::string& folder) { folders_.erase(folder); }

 private:
  struct Folder {
    Listing listing;
    FolderShape shape;
    bool isSave = false;
    int changedInRound = 0;
    int listedInRound = 0;
    int neededInRound = 0;
  };

  Folder* known(const std::string& path);
  Found explore(const std::string& path, int depth);
  void exploreSeries(const std::vector<FolderShape::Member>& series, int depth, Found& found);
  std::optional<Claim> claimOf(const FolderShape::Member& member, int depth, Found& inside);
  bool refresh(const std::vector<std::string>& paths);
  std::vector<std::string> containers() const;

  Storage& storage_;
  std::string directory_;
  std::map<std::string, Folder> folders_;
  std::set<std::string> unlisted_;  // that the present search has asked for
  int round_ = 0;
};

}  // namespace trainingjob::checkpoints
