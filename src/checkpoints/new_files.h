#pragma once

#include "checkpoints/storage.h"

namespace trainingjob::checkpoints {

// What has been written on a pod's own disk since some time. It hides what the image, the shipped code or a restore
// has put there, and it writes nothing, since a working folder is the user's.
class NewFiles final : public ReadOnlyStorage {
 public:
  // `elsewhere` are folders that are not to be entered. The script is likely to save beside `resumedFrom`.
  NewFiles(Storage& disk, std::string root, Time since, std::vector<std::string> elsewhere,
           std::string resumedFrom = "")
      : disk_(disk),
        root_(std::move(root)),
        since_(since),
        elsewhere_(std::move(elsewhere)),
        resumedFrom_(std::move(resumedFrom)) {}

  std::optional<std::vector<Entry>> list(const std::string& folder) override;
  std::optional<FileStatus> status(const std::string& path, Links links) override;
  std::unique_ptr<InputFile> open(const std::string& path) override { return disk_.open(path); }
  void forEach(std::size_t count, const std::function<void(std::size_t)>& task) override { disk_.forEach(count, task); }
  Duration uptime() const override { return disk_.uptime(); }

 private:
  bool shows(const std::string& path);

  Storage& disk_;
  std::string root_;
  Time since_;
  std::vector<std::string> elsewhere_;
  std::string resumedFrom_;
};

}  // namespace trainingjob::checkpoints
