#include "supervisor/checkpoints/earlier_files.h"

#include <algorithm>

namespace trainingjob::checkpoints {

EarlierFiles::EarlierFiles(const Record& record)
    : identities_(record.identities.begin(), record.identities.begin() + record.count),
      newest_(record.newest),
      allNoted_(record.allNoted) {}

void EarlierFiles::copyTo(Record& record) const {
  record.count = std::min(identities_.size(), kMaxFiles);
  record.newest = newest_;
  record.allNoted = allNoted_ && record.count == identities_.size();
  std::copy_n(identities_.begin(), record.count, record.identities.begin());
}

bool EarlierFiles::isFull() const { return identities_.size() >= kMaxFiles; }

void EarlierFiles::add(const Contents& contents) {
  allNoted_ = allNoted_ && contents.allListed;
  for (const SavedFile& file : contents.files) {
    identities_.push_back(file.identity());
    newest_ = std::max(newest_, file.status.modified);
  }
}

void EarlierFiles::finish(bool allAdded) {
  allNoted_ = allNoted_ && allAdded;
  newest_ = std::max<FileTime>(newest_, std::chrono::system_clock::now());
  std::ranges::sort(identities_);
}

bool EarlierFiles::includes(const SavedFile& file) const {
  return (!allNoted_ && file.status.modified <= newest_) || std::ranges::binary_search(identities_, file.identity());
}

}  // namespace trainingjob::checkpoints
