#pragma once

#include "checkpoints/scan.h"
#include "mirror/manifest.h"

namespace trainingjob::mirror {

// Which folders of a pod are mirrored, and where to. All paths are plain, so the root is the empty text.
struct Layout {
  std::string home;  // the job's folder
  std::optional<std::string> directory;
  std::optional<std::string> workingFolder;
  std::vector<std::string> elsewhere;  // folders inside the working folder that are not the pod's own

  // A pod's path as it is below the job's folder. Empty for one that is not mirrored.
  std::optional<std::string> nameOf(const std::string& path) const;
  std::optional<std::string> pathOf(const std::string& name) const;
  bool isInWorkingFolder(const std::string& path) const { return nameOf(path) && rootOf(path) != directory; }
  // The one of the two folders that holds a path which is mirrored.
  std::string rootOf(const std::string& path) const;
};

// An image as a pod would see it on its own disk, so that the usual scan can judge it. It changes nothing.
class View final : public checkpoints::ReadOnlyStorage {
 public:
  // All but the UID must outlive it.
  View(checkpoints::Storage& home, const Layout& layout, const Image& image, const std::string& jobUid);

  std::optional<std::vector<checkpoints::Entry>> list(const std::string& folder) override;
  std::optional<checkpoints::FileStatus> status(const std::string& path, Links links) override;
  std::unique_ptr<checkpoints::InputFile> open(const std::string& path) override;
  void forEach(std::size_t count, const std::function<void(std::size_t)>& task) override { home_.forEach(count, task); }
  Duration uptime() const override { return home_.uptime(); }

  // Of both folders. `directory` stands for the checkpoint directory's, where that is not mirrored.
  ScanResult scan(const SaveMemory& memory, const ScanResult& directory = {});
  std::vector<checkpoints::Save> saves();

 private:
  ScanResult scanFolder(const std::string& folder, SaveMemory memory);

  checkpoints::Storage& home_;
  const Layout& layout_;
  const Image& image_;
  std::string jobUid_;
  std::map<std::string, const File*> files_;  // by their paths in a pod
  std::string hidden_;                        // the folder that the present scan is not to enter
};

// Whether the file at that path is part of the save.
bool belongsTo(const std::string& path, const checkpoints::Save& save);
// The same for a pod that knows the save only by the chief's path.
bool isShareOf(const std::string& save, const std::string& path);
Files filesOf(const checkpoints::Save& save, const Layout& layout, const Files& files);

inline bool isSameWriting(const File& file, const checkpoints::FileStatus& status) {
  return std::cmp_equal(file.size, status.size) && file.modified == status.modified;
}

}  // namespace trainingjob::mirror
