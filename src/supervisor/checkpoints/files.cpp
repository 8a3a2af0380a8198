#include "supervisor/checkpoints/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

namespace trainingjob::checkpoints {
namespace {

constexpr int kOpenFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

FileTime toFileTime(const timespec& time) {
  // Nanoseconds overflow in 2262, and a file can claim any date.
  const std::chrono::seconds seconds(std::clamp<std::int64_t>(time.tv_sec, 0, 8'000'000'000));
  return FileTime(seconds + std::chrono::nanoseconds(time.tv_nsec));
}

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

}  // namespace

std::optional<FileStatus> statusOf(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))) return std::nullopt;
  return FileStatus{S_ISDIR(status.st_mode), static_cast<std::uint64_t>(status.st_size), toFileTime(status.st_mtim),
                    toFileTime(status.st_ctim)};
}

bool listFolder(const std::string& path, const std::function<bool(std::string_view, bool)>& visit) {
  const int descriptor = open(path.c_str(), kOpenFlags | O_DIRECTORY);
  if (descriptor < 0) return errno == ENOENT;
  const std::unique_ptr<DIR, CloseFolder> folder(fdopendir(descriptor));
  if (!folder) {
    close(descriptor);
    return false;
  }
  while (true) {
    errno = 0;
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr) return errno == 0;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (entry->d_type == DT_UNKNOWN) {
      const auto status = statusOf(path + "/" + entry->d_name);
      if (status && !visit(name, status->isFolder)) return false;
    } else if (entry->d_type == DT_DIR || entry->d_type == DT_REG) {
      if (!visit(name, entry->d_type == DT_DIR)) return false;
    }
  }
}

InputFile::InputFile(const std::string& path) : descriptor_(open(path.c_str(), kOpenFlags)) {
  struct stat status{};
  if (descriptor_ >= 0 && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

InputFile::~InputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string InputFile::read(std::uint64_t offset, std::size_t length) const {
  if (offset >= size_) return {};
  std::string bytes(std::min<std::uint64_t>(length, size_ - offset), '\0');
  bytes.resize(std::max<ssize_t>(0, pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset))));
  return bytes;
}

}  // namespace trainingjob::checkpoints
