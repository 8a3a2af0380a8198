#include "supervisor/observer/record_reader.h"

#include <algorithm>
#include <set>
#include <thread>

#include "supervisor/records/record_finder.h"

namespace trainingjob {
namespace {

constexpr Duration kRecordInterval = 2s;
constexpr Duration kLongestSearchInterval = 60s;
constexpr int kRestPerSearch = 500;
constexpr Duration kLongestLastReading = 200ms;
// The kernel dates files by a clock that lags a little.
constexpr Duration kDatingLag = 20ms;

// An event file is kept open, so it is found wherever it is. A CSV log is not.
void searchAroundCommand(records::RecordFinder& finder) {
  std::error_code error;
  std::set<std::string> directories{std::filesystem::current_path(error)};
  for (const ProcessInfo& process : supervisedProcesses()) {
    directories.insert(std::filesystem::read_symlink("/proc/" + std::to_string(process.pid) + "/cwd", error));
    for (const OpenFile& file : openFilesOf(process.pid)) {
      if (file.target.starts_with('/')) finder.consider(file.target);
    }
  }
  for (const std::string& directory : directories) finder.searchWorkingDirectory(directory);
}

}  // namespace

void RecordReader::start() {
  running_ = true;
  std::thread(&RecordReader::run, this).detach();
}

void RecordReader::finish() {
  std::unique_lock lock(mutex_);
  finishing_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, kLongestLastReading, [this] { return !running_; });
}

void RecordReader::run() {
  records::RecordFinder finder(std::chrono::file_clock::from_sys(startedAt_ - kDatingLag));
  Time searchAt;
  std::uint64_t moves = 0;
  std::unique_lock lock(mutex_);
  while (running_) {
    const bool isLast = changed_.wait_for(lock, kRecordInterval, [this] { return finishing_; });
    lock.unlock();
    const Time now = wallNow();
    if (now >= searchAt || isLast) {
      for (const std::string& directory : directories_) {
        if (directory != ".") finder.search(directory);
      }
      searchAroundCommand(finder);
      // Files appear when training begins, and seldom later. Slow storage is asked less often.
      searchAt =
          now + std::min(std::max((now - startedAt_) / 8, kRestPerSearch * (wallNow() - now)), kLongestSearchInterval);
    }
    const ParsedProgress& recorded = finder.catchUp();
    if (std::exchange(moves, recorded.moves) != recorded.moves) sender_.noteRecords(recorded);
    lock.lock();
    running_ = !isLast;
  }
  changed_.notify_all();
}

}  // namespace trainingjob
