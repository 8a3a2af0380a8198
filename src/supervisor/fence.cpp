#include "supervisor/fence.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/text.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

using Names = std::set<std::string>;

// Leaves errno set if it has no result.
std::optional<Names> namesIn(const std::string& folder) {
  // Opening the folder makes an NFS client ask its server. Mountpoint and gcsfuse ask theirs for each listing, though
  // they may remember that a name was missing.
  DIR* stream = opendir(folder.c_str());
  if (stream == nullptr)
    return errno == ENOENT || errno == ENOTDIR || errno == EACCES ? std::optional(Names()) : std::nullopt;
  Names names;
  for (const dirent* entry = nullptr; errno = 0, (entry = readdir(stream)) != nullptr;) names.insert(entry->d_name);
  const int error = errno;
  closedir(stream);
  errno = error;
  names.erase(".");
  names.erase("..");
  return error == 0 || error == ENOENT ? std::optional(std::move(names)) : std::nullopt;
}

// `rclone mount` answers from a listing for five minutes. Other mounts are spared the remedy: on gcsfuse it would have
// every pod write one object each second, which is more than GCS allows.
bool cachesListings(const std::string& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) return false;
  const std::string device = " " + std::to_string(major(status.st_dev)) + ":" + std::to_string(minor(status.st_dev));
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    if (line.find(device + " /") != std::string::npos) return line.find(" - fuse.rclone ") != std::string::npos;
  }
  return false;
}

// A folder that was just made is listed from the bucket, even if another node has filled it before.
std::optional<Names> namesPastCache(const std::string& folder) {
  // A fence stays as it is, so only an empty listing can be out of date.
  if (auto names = namesIn(folder); names && !names->empty()) return names;
  // Another pod on this mount may be doing the same, which serves as well.
  const bool isNew = (rmdir(folder.c_str()) == 0 || errno == ENOENT) &&  //
                     (mkdir(folder.c_str(), 0777) == 0 || errno == EEXIST);
  // A pod that may not write here can harm no save.
  if (!isNew) return errno == EROFS || errno == EACCES ? std::optional(Names()) : std::nullopt;
  auto names = namesIn(folder);
  if (names && names->empty()) rmdir(folder.c_str());
  return names;
}

bool writeMark(const std::string& path, int attempt) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.get() < 0) return false;
  // A mounted bucket makes the object when the file is closed, and tells of a failure only then.
  if (writeAll(file.get(), std::to_string(attempt) + "\n") && fsync(file.get()) == 0 && close(file.release()) == 0)
    return true;
  // The name may be known to this mount alone, and would pass for a fence.
  const int error = errno;
  file.close();
  unlink(path.c_str());
  errno = error;
  return false;
}

}  // namespace

std::optional<Fence::Marks> Fence::findMarks(bool bypassesCache) const {
  const auto present = namesIn(folder_);
  if (!present) return std::nullopt;
  Marks marks;
  for (int count = 1;; ++count) {
    const std::string name = name_ + "-" + std::to_string(count);
    marks.nextFolder = folder_ + "/" + name;
    if (!bypassesCache && !present->contains(name)) return marks;
    const auto attempts = bypassesCache ? namesPastCache(marks.nextFolder) : namesIn(marks.nextFolder);
    if (!attempts) return std::nullopt;
    if (attempts->empty()) return marks;
    for (const std::string& attempt : *attempts)
      marks.attempt = std::max(marks.attempt, parseNumber<int>(attempt).value_or(0));
  }
}

std::string Fence::raise(int attempt) const {
  // A reader can remove the folder while it is still empty.
  constexpr int kTries = 3;
  for (int tries = 0; tries < kTries; ++tries) {
    const auto marks = findMarks(cachesListings(folder_));
    if (!marks) continue;
    if (marks->attempt >= attempt) return "";
    std::error_code ignored;
    std::filesystem::create_directories(marks->nextFolder, ignored);
    if (!writeMark(marks->nextFolder + "/" + std::to_string(attempt), attempt)) continue;
    // A pod that was cut off across an upgrade reads only this file, and would go on deleting saves.
    unlink((folder_ + "/" + name_).c_str());
    writeMark(folder_ + "/" + name_, attempt);
    return "";
  }
  return std::strerror(errno);
}

std::optional<int> Fence::read() const {
  const auto marks = findMarks(cachesListings(folder_));
  return marks ? std::optional(marks->attempt) : std::nullopt;
}

int Fence::glance() const { return findMarks(/*bypassesCache=*/false).value_or(Marks()).attempt; }

}  // namespace trainingjob
