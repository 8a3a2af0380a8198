#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "checkpoints/storage.h"

namespace trainingjob {

// Storage in memory, with hard links, a size and a clock that the test sets. Folders exist while they hold files.
class MemoryStorage final : public checkpoints::Storage {
 public:
  struct Inode {
    std::string bytes;
    Time modified;
    std::uint64_t number = 0;
  };

  // Writes into the file that is there, as a script does, or else makes one.
  void put(const std::string& path, std::string bytes) {
    auto& inode = files[path];
    if (!inode) inode = std::make_shared<Inode>(Inode{.number = ++inodes_});
    inode->bytes = std::move(bytes);
    inode->modified = now;
  }
  std::string bytesOf(const std::string& path) const { return files.contains(path) ? files.at(path)->bytes : ""; }

  std::optional<std::vector<checkpoints::Entry>> list(const std::string& folder) override {
    calls += 3;
    std::vector<checkpoints::Entry> entries;
    for (auto file = files.lower_bound(folder + "/"); file != files.end() && file->first.starts_with(folder + "/");
         ++file) {
      const std::string_view below = std::string_view(file->first).substr(folder.size() + 1);
      const std::string name(below.substr(0, below.find('/')));
      if (entries.empty() || entries.back().name != name)
        entries.push_back({name, listsTypes ? std::optional(name != below) : std::nullopt});
    }
    return entries;
  }

  std::optional<checkpoints::FileStatus> status(const std::string& path, Links /*links*/) override {
    ++calls;
    if (const auto file = files.find(path); file != files.end())
      return {
          {false, file->second->bytes.size(), file->second->modified, file->second->number, file->second->modified}};
    const auto inside = files.lower_bound(path + "/");
    if (inside != files.end() && inside->first.starts_with(path + "/")) return {{.isFolder = true}};
    return std::nullopt;
  }

  std::unique_ptr<checkpoints::InputFile> open(const std::string& path) override {
    calls += 4;
    return std::make_unique<File>(bytesOf(path));
  }

  std::optional<std::uint64_t> freeBytes(const std::string& /*folder*/) override {
    ++calls;
    if (!capacity) return std::nullopt;
    std::set<const Inode*> counted;
    std::uint64_t used = 0;
    for (const auto& [path, inode] : files) used += counted.insert(inode.get()).second ? inode->bytes.size() : 0;
    return *capacity - std::min(*capacity, used);
  }

  bool write(const std::string& path, std::string_view bytes) override {
    if (files.contains(path)) return false;
    put(path, std::string(bytes));
    return true;
  }

  bool link(const std::string& from, const std::string& to) override {
    return hasLinks && files.contains(from) && files.emplace(to, files.at(from)).second;
  }

  bool copy(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) override {
    if (!files.contains(from) || files.contains(to)) return false;
    const Inode original = *files.at(from);
    const std::size_t half = original.bytes.size() / 2;
    if (!goesOn()) return false;
    put(to, original.bytes.substr(0, half) + bytesOf(from).substr(std::min(half, bytesOf(from).size())));
    files.at(to)->modified = original.modified;
    return true;
  }

  bool move(const std::string& from, const std::string& to) override {
    const auto moved = take(from);
    for (const auto& [path, inode] : moved) files[to + path.substr(from.size())] = inode;
    return !moved.empty();
  }

  void remove(const std::string& path) override { take(path); }

  void forEach(std::size_t count, const std::function<void(std::size_t)>& task) override {
    for (std::size_t index = 0; index < count; ++index) task(index);
  }

  Duration uptime() const override { return timePerCall * calls; }

  std::map<std::string, std::shared_ptr<Inode>> files;
  Time now{Seconds(1'800'000'000)};
  std::optional<std::uint64_t> capacity;
  bool hasLinks = true;
  bool listsTypes = true;
  int calls = 0;  // that read, as a FUSE file system would count them
  Duration timePerCall{};

 private:
  class File final : public checkpoints::InputFile {
   public:
    explicit File(std::string bytes) : bytes_(std::move(bytes)) {}
    std::uint64_t size() const override { return bytes_.size(); }
    std::string read(std::uint64_t offset, std::size_t length) const override {
      return bytes_.substr(std::min<std::size_t>(offset, bytes_.size()), length);
    }

   private:
    std::string bytes_;
  };

  std::map<std::string, std::shared_ptr<Inode>> take(const std::string& path) {
    std::map<std::string, std::shared_ptr<Inode>> taken;
    for (auto file = files.lower_bound(path); file != files.end() && file->first.starts_with(path);) {
      const auto each = file++;
      if (each->first.size() == path.size() || each->first[path.size()] == '/') taken.insert(files.extract(each));
    }
    return taken;
  }

  std::uint64_t inodes_ = 0;
};

}  // namespace trainingjob
