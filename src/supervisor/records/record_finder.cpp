#include "supervisor/records/record_finder.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "base/text.h"
#include "checkpoints/disk.h"
#include "checkpoints/listing.h"
#include "checkpoints/names.h"
#include "supervisor/records/csv_log.h"
#include "supervisor/records/event_file.h"

namespace trainingjob::records {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestFolder = 5;
constexpr int kMostEntriesOfASearch = 4000;
// The others of a long series are earlier runs, or saves.
constexpr int kMostFoldersOfASeries = 3;
constexpr std::size_t kMostEntriesCountedOfAFolder = 1000;
constexpr std::size_t kMostFiles = 16;

bool isEventFile(const fs::path& path) { return contains(path.filename().native(), "tfevents"); }

bool mayHoldRecords(const std::string& name, bool isPicky) {
  static const RE2 kOutput("(?i)log|^runs?$|^out|^results?$|^tb|tensorboard|^summar|^exp|^work_dir");
  if (name.starts_with('.') || checkpoints::readFolderName(name).kind == checkpoints::NameKind::Counted) return false;
  return !isPicky || RE2::PartialMatch(name, kOutput);
}

}  // namespace

void RecordFinder::search(const std::string& directory) { walk(directory, /*isPicky=*/false); }
void RecordFinder::searchWorkingDirectory(const std::string& directory) { walk(directory, /*isPicky=*/true); }

void RecordFinder::walk(const std::string& directory, bool isPicky) {
  checkpoints::Disk disk;
  int entriesLeft = kMostEntriesOfASearch;
  for (std::deque<std::pair<fs::path, int>> folders{{directory, 0}}; !folders.empty() && entriesLeft > 0;
       folders.pop_front()) {
    const auto [folder, depth] = folders.front();
    checkpoints::Listing listing = checkpoints::listFolder(disk, folder);
    for (const std::string& name : listing.files) consider(folder / name);
    std::ranges::sort(listing.folders, std::greater(), [](const std::string& name) {
      return std::pair<std::size_t, std::string_view>(name.size(), name);
    });
    std::map<std::string, int> visitedOf;
    for (const std::string& name : listing.folders) {
      if (depth < kDeepestFolder && ++visitedOf[checkpoints::shapeOf(name)] <= kMostFoldersOfASeries &&
          mayHoldRecords(name, isPicky && depth == 0))
        folders.emplace_back(folder / name, depth + 1);
    }
    entriesLeft -=
        1 + static_cast<int>(std::min(listing.files.size() + listing.folders.size(), kMostEntriesCountedOfAFolder));
  }
}

void RecordFinder::consider(const fs::path& path) {
  if ((!isEventFile(path) && path.extension() != ".csv") || files_.size() >= kMostFiles || files_.contains(path))
    return;
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::last_write_time(path, error) < start_) return;
  if (isEventFile(path) || isCsvLog(path)) files_[path];
}

const ParsedProgress& RecordFinder::catchUp() {
  for (auto& [path, file] : files_) {
    std::error_code error;
    const std::uint64_t size = fs::file_size(path, error);
    if (error || size == file.size) continue;
    const std::uint64_t before = file.offset;
    file.offset = (isEventFile(path) ? readEvents : readCsvLog)(path, before, progress_);
    // Until a reading gets no further, there may be more to read.
    if (file.offset == before || file.offset == size) file.size = size;
  }
  return progress_.progress();
}

}  // namespace trainingjob::records
