#pragma once

#include <cstdint>
#include <vector>

#include "supervisor/checkpoints/contents.h"

namespace trainingjob::checkpoints {

// The files that were there before the attempt began.
class EarlierFiles {
 public:
  bool isFull() const;
  void add(const Contents& contents);
  // Ends the adding. Where some could not be noted, whatever is dated before now counts as earlier too.
  void finish(bool allAdded);

  bool includes(const SavedFile& file) const;

 private:
  std::vector<std::uint64_t> identities_;
  FileTime newest_;
  bool allNoted_ = true;
};

}  // namespace trainingjob::checkpoints
