#pragma once

#include <stdexcept>

#include "mirror/view.h"

namespace trainingjob::mirror {

// The storage has failed. Whatever throws it can be called again.
struct Trouble : std::runtime_error {
  using runtime_error::runtime_error;
};

// A later attempt has taken the folder over.
struct Fenced {
  Term by;
};

// The job's folder, with the mirror's records in it. Every call blocks, and can throw Trouble.
class Archive {
 public:
  Archive(checkpoints::Storage& home, Layout layout) : home_(home), layout_(std::move(layout)) {}

  checkpoints::Storage& home() const { return home_; }
  const Layout& layout() const { return layout_; }
  std::string pathOf(const std::string& name) const { return layout_.home + "/" + name; }

  Index index() const;
  // The results are empty for a record that is gone, or not yet written to its end.
  std::optional<Image> read(const ImageName& name) const;
  std::optional<std::vector<Part>> read(const std::vector<PartName>& names) const;
  void write(const std::string& name, std::string_view bytes) const;
  // Copies each file from the first path to the second, of which either or both may be in the job's folder.
  void copy(const std::vector<std::pair<std::string, std::string>>& paths) const;

  // What lies there under its own name, as far as the layout mirrors it.
  Image plainFiles() const;
  // Returns the states of the folder that an attempt could start from, the newest first. There is at least one.
  std::vector<Image> history(const Index& index) const;
  // Returns the one of those that has the best save.
  Image best(std::vector<Image> images, const std::string& jobUid, const SaveMemory& memory) const;
  ScanResult scan(const Image& image, const std::string& jobUid, const SaveMemory& memory,
                  const ScanResult& directory = {}) const;

  // Shuts earlier attempts out, and fixes what this one starts from, unless that has been done. Can throw Fenced.
  std::pair<ImageName, Image> open(const std::string& jobUid, int attempt, const SaveMemory& memory) const;

  // Removes the records of earlier attempts and of this one up to that round, but for the images that are kept, and
  // the bytes that only those records had. The index must have been listed after the round's image was written.
  void collect(const Index& index, const ImageName& settled, const std::map<int, Image>& kept) const;

  // Makes plain files of the image, and removes the records that the index lists.
  void publish(const Index& index, const Term& term, const Image& image) const;
  // The same for the parts of a pod that came after that.
  void publishLate(const std::vector<PartName>& names) const;

 private:
  void check() const;
  std::string readText(const std::string& name) const;
  void remove(const std::vector<std::string>& names) const;
  void makePlain(const Files& files) const;

  checkpoints::Storage& home_;
  Layout layout_;
};

// Copies files to those paths of the pod's disk. None shows there before all have come.
void fetchFiles(const Archive& archive, checkpoints::Storage& disk, const std::map<std::string, File>& files);

}  // namespace trainingjob::mirror
