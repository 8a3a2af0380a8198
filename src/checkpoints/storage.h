#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/times.h"

namespace trainingjob::checkpoints {

struct FileStatus {
  bool isFolder = false;
  std::uint64_t size = 0;
  Time modified;  // by the storage's clock, which need not be ours
  std::uint64_t inode = 0;
  Time changed;  // when it last came to be as and where it is, even if it was given an older date

  // A rename, a link, a new owner or a new mount leaves the writing the same.
  bool isSameWriting(const FileStatus& other) const { return size == other.size && modified == other.modified; }
};

struct Entry {
  std::string name;
  std::optional<bool> isFolder;  // many network file systems say this only in a status
};

// A file that is open for reading. One that could not be opened is empty.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual std::uint64_t size() const = 0;
  // The result is shorter at the end of the file, and on an error.
  virtual std::string read(std::uint64_t offset, std::size_t length) const = 0;
  std::string tail(std::size_t length) const { return read(size() > length ? size() - length : 0, length); }
};

// The place where saves lie. Any call may be slow or hang, and none throws. Symbolic links, FIFOs and devices count
// as absent. A call that makes a file also makes the folders above it, and returns whether it worked.
class Storage {
 public:
  enum class Links { Ignore, Follow };

  virtual ~Storage() = default;

  // A missing folder is empty. One that cannot be read to its end gives no result.
  virtual std::optional<std::vector<Entry>> list(const std::string& folder) = 0;
  virtual std::optional<FileStatus> status(const std::string& path, Links links) = 0;
  virtual std::unique_ptr<InputFile> open(const std::string& path) = 0;
  // The result is empty where the storage does not say.
  virtual std::optional<std::uint64_t> freeBytes(const std::string& folder) = 0;

  // None of these three replaces a file.
  virtual bool write(const std::string& path, std::string_view bytes) = 0;
  virtual bool link(const std::string& from, const std::string& to) = 0;
  // The copy gets the original's date. It is given up once `goesOn` returns false.
  virtual bool copy(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) = 0;
  virtual bool move(const std::string& from, const std::string& to) = 0;
  // Copies over whatever is there.
  virtual bool replace(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) {
    remove(to);
    return copy(from, to, goesOn);
  }
  virtual void setDate(const std::string& /*path*/, Time /*date*/) {}
  // Removes a file, or a folder with all that it holds.
  virtual void remove(const std::string& path) = 0;

  // Runs a task for each index below `count`, several at once where calls are slow.
  virtual void forEach(std::size_t count, const std::function<void(std::size_t)>& task) = 0;
  // The clock by which a scan limits its optional work.
  virtual Duration uptime() const = 0;

  // While this is on, a status comes from the server, and not from what this node has cached of it.
  virtual void bypassCache(bool /*on*/) {}
  // Returns the first failure since the last call that says nothing of the file, such as EIO, or an empty text.
  virtual std::string takeError() { return ""; }
  // For how long calls have been waiting with none answered.
  virtual Duration silence() const { return 0s; }

  std::optional<FileStatus> statusOf(const std::string& path) { return status(path, Links::Ignore); }
};

class ReadOnlyStorage : public Storage {
 public:
  std::optional<std::uint64_t> freeBytes(const std::string& /*folder*/) final { return std::nullopt; }
  bool write(const std::string& /*path*/, std::string_view /*bytes*/) final { return false; }
  bool link(const std::string& /*from*/, const std::string& /*to*/) final { return false; }
  bool copy(const std::string& /*from*/, const std::string& /*to*/, const std::function<bool()>& /*goesOn*/) final {
    return false;
  }
  bool move(const std::string& /*from*/, const std::string& /*to*/) final { return false; }
  void remove(const std::string& /*path*/) final {}
};

inline std::string parentOf(const std::string& path) { return path.substr(0, path.rfind('/')); }
inline std::string_view baseNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// The operator's own files lie in this folder of the checkpoint directory. A hard link cannot leave its mount.
inline std::string ownFolderIn(const std::string& directory) { return directory + "/.trainingjob-saves"; }

}  // namespace trainingjob::checkpoints
