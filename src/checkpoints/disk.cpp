#include "checkpoints/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <thread>

#include "base/descriptor.h"

namespace trainingjob::checkpoints {
namespace {

constexpr int kReadFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
constexpr int kCreateFlags = O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL;
// FICLONE, whose header clashes with libc's.
constexpr unsigned long kReflinkRequest = _IOW(0x94, 9, int);
constexpr std::size_t kMostEntriesOfAFolder = 200'000;
constexpr std::size_t kMostCallsAtOnce = 48;
constexpr auto kSlowCall = 300us;

Time toTime(const timespec& time) {
  // A file can claim any date, and RFC 3339 cannot hold them all.
  const Seconds seconds(std::clamp<std::int64_t>(time.tv_sec, 0, 7'999'999'999));
  return Time(seconds + std::chrono::floor<Duration>(std::chrono::nanoseconds(time.tv_nsec)));
}

FileStatus toStatus(const struct stat& status) {
  // A date far ahead of the file's own last change was set by hand, and says nothing.
  const bool isInvented = toTime(status.st_mtim) > toTime(status.st_ctim) + 1h;
  return {S_ISDIR(status.st_mode), static_cast<std::uint64_t>(status.st_size),
          isInvented ? Time() : toTime(status.st_mtim), status.st_ino, toTime(status.st_ctim)};
}

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

}  // namespace

std::chrono::steady_clock::time_point Disk::beginCall() {
  if (waitingCalls_ == 0) answeredAt_ = uptime();
  ++waitingCalls_;
  errno = 0;
  return std::chrono::steady_clock::now();
}

void Disk::endCall(std::chrono::steady_clock::time_point startedAt) {
  usualCall_ = (7 * usualCall_.load() + (std::chrono::steady_clock::now() - startedAt)) / 8;
  answeredAt_ = uptime();
  --waitingCalls_;
}

// The system call must set errno only when it fails.
auto Disk::callToRead(const std::string& path, const auto& systemCall) {
  constexpr std::array kOfTheFile{0, ENOENT, ENOTDIR, ELOOP, EACCES, EPERM, ENAMETOOLONG, ENXIO};
  const auto result = call(systemCall);
  if (const int error = errno; std::ranges::find(kOfTheFile, error) == kOfTheFile.end()) {
    const std::lock_guard lock(errorMutex_);
    if (error_.empty()) error_ = path + " cannot be read: " + std::strerror(error);
    errno = error;
  }
  return result;
}

class Disk::File final : public InputFile {
 public:
  File(Disk& disk, const std::string& path)
      : disk_(disk), path_(path), descriptor_(disk.callToRead(path, [&] { return ::open(path.c_str(), kReadFlags); })) {
    struct stat status{};
    if (descriptor_.get() >= 0 && disk_.callToRead(path_, [&] { return fstat(descriptor_.get(), &status); }) == 0 &&
        S_ISREG(status.st_mode))
      size_ = status.st_size;
  }

  std::uint64_t size() const override { return size_; }

  std::string read(std::uint64_t offset, std::size_t length) const override {
    if (offset >= size_) return {};
    std::string bytes(std::min<std::uint64_t>(length, size_ - offset), '\0');
    const auto got = disk_.callToRead(
        path_, [&] { return pread(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
    bytes.resize(std::max<ssize_t>(0, got));
    return bytes;
  }

 private:
  Disk& disk_;
  std::string path_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

std::optional<std::vector<Entry>> Disk::list(const std::string& folder) {
  std::vector<Entry> entries;
  const std::unique_ptr<DIR, CloseFolder> stream(callToRead(folder, [&] { return opendir(folder.c_str()); }));
  if (!stream) return errno == ENOENT ? std::optional(entries) : std::nullopt;
  const auto readEntries = [&] {
    for (const dirent* entry = nullptr;
         entries.size() < kMostEntriesOfAFolder && (entry = readdir(stream.get())) != nullptr;) {
      answeredAt_ = uptime();
      const std::string_view name = entry->d_name;
      const int type = entry->d_type;
      if (name == "." || name == "..") continue;
      if (type == DT_UNKNOWN) entries.push_back({entry->d_name});
      if (type == DT_DIR || type == DT_REG) entries.push_back({entry->d_name, type == DT_DIR});
      errno = 0;
    }
    return errno == 0;
  };
  return callToRead(folder, readEntries) ? std::optional(std::move(entries)) : std::nullopt;
}

std::optional<FileStatus> Disk::status(const std::string& path, Links links) {
  struct stat status{};
  const int flags = links == Links::Follow ? 0 : AT_SYMLINK_NOFOLLOW;
  if (struct statx fresh{}; bypassesCache_)
    call([&] { return statx(AT_FDCWD, path.c_str(), flags | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &fresh); });
  if (callToRead(path, [&] { return fstatat(AT_FDCWD, path.c_str(), &status, flags); }) != 0) return std::nullopt;
  return S_ISDIR(status.st_mode) || S_ISREG(status.st_mode) ? std::optional(toStatus(status)) : std::nullopt;
}

std::unique_ptr<InputFile> Disk::open(const std::string& path) { return std::make_unique<File>(*this, path); }

std::optional<std::uint64_t> Disk::freeBytes(const std::string& folder) {
  struct statvfs space{};
  if (call([&] { return statvfs(folder.c_str(), &space); }) != 0 || space.f_blocks == 0) return std::nullopt;
  return space.f_bavail * space.f_frsize;
}

void Disk::makeParentOf(const std::string& path) {
  std::error_code ignored;
  call([&] { return std::filesystem::create_directories(parentOf(path), ignored); });
}

bool Disk::write(const std::string& path, std::string_view bytes) {
  makeParentOf(path);
  return call([&] {
    Descriptor file(::open(path.c_str(), kCreateFlags, 0666));
    return file.get() >= 0 && writeAll(file.get(), bytes) && ::close(file.release()) == 0;
  });
}

bool Disk::link(const std::string& from, const std::string& to) {
  makeParentOf(to);
  return call([&] { return ::link(from.c_str(), to.c_str()); }) == 0;
}

// Each piece is written out before the next, since dirty pages would count against the training container and
// throttle its own writes.
bool Disk::transfer(int source, int target, const std::function<bool()>& goesOn) {
  constexpr std::size_t kPieceBytes = 4 << 20;
  constexpr int kWriteAndWait = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  for (off_t done = 0; goesOn();) {
    const ssize_t sent = call([&] { return sendfile(target, source, nullptr, kPieceBytes); });
    if (sent <= 0) return sent == 0;
    call([&] { return sync_file_range(target, done, sent, kWriteAndWait); });
    posix_fadvise(target, done, sent, POSIX_FADV_DONTNEED);
    done += sent;
  }
  return false;
}

bool Disk::copy(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) {
  makeParentOf(to);
  const Descriptor source(call([&] { return ::open(from.c_str(), kReadFlags); }));
  struct stat original{};
  if (call([&] { return fstat(source.get(), &original); }) != 0) return false;
  Descriptor target(call([&] { return ::open(to.c_str(), kCreateFlags, original.st_mode & ACCESSPERMS); }));
  if (target.get() < 0) return false;
  const bool isReflinked = call([&] { return ioctl(target.get(), kReflinkRequest, source.get()); }) == 0;
  if (!isReflinked && !transfer(source.get(), target.get(), goesOn)) return false;
  if (call([&] { return fsync(target.get()) == 0 ? ::close(target.release()) : -1; }) != 0) return false;
  const std::array dates{original.st_atim, original.st_mtim};
  call([&] { return utimensat(AT_FDCWD, to.c_str(), dates.data(), 0); });
  return true;
}

bool Disk::move(const std::string& from, const std::string& to) {
  makeParentOf(to);
  return call([&] { return rename(from.c_str(), to.c_str()); }) == 0;
}

void Disk::setDate(const std::string& path, Time date) {
  const auto seconds = std::chrono::floor<Seconds>(date.time_since_epoch());
  const timespec time{seconds.count(), std::chrono::nanoseconds(date.time_since_epoch() - seconds).count()};
  const std::array dates{time, time};
  call([&] { return utimensat(AT_FDCWD, path.c_str(), dates.data(), AT_SYMLINK_NOFOLLOW); });
}

// std::filesystem::remove_all would take a minute for a large save on slow storage, one file after another.
void Disk::remove(const std::string& path) {
  if (call([&] { return unlink(path.c_str()); }) == 0 || errno == ENOENT) return;
  if (!statusOf(path).value_or(FileStatus()).isFolder) return;
  const std::vector<Entry> entries = list(path).value_or(std::vector<Entry>());
  forEach(entries.size(), [&](std::size_t index) { remove(path + "/" + entries[index].name); });
  call([&] { return rmdir(path.c_str()); });
}

void runAtOnce(std::size_t count, std::size_t mostAtOnce, const std::function<void(std::size_t)>& task,
               const std::function<bool()>& isQuick) {
  static thread_local bool isInTask = false;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    const bool wasInTask = std::exchange(isInTask, true);
    for (std::size_t index = 0; (index = next++) < count;) task(index);
    isInTask = wasInTask;
  };
  if (isInTask || count < 2) return work();
  std::vector<std::jthread> helpers;
  while (next < count && isQuick()) task(next++);
  try {
    while (helpers.size() + 1 < std::min(count, mostAtOnce) && next < count) helpers.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): at the pod's limit of threads, fewer will do
  }
  work();
}

// A local disk needs no threads, so they are started only while calls take a while.
void Disk::forEach(std::size_t count, const std::function<void(std::size_t)>& task) {
  runAtOnce(count, kMostCallsAtOnce, task, [this] { return usualCall_.load() < kSlowCall; });
}

Duration Disk::uptime() const {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

std::string Disk::takeError() {
  const std::lock_guard lock(errorMutex_);
  return std::exchange(error_, "");
}

Duration Disk::silence() const { return waitingCalls_ > 0 ? uptime() - answeredAt_.load() : 0s; }

}  // namespace trainingjob::checkpoints
