#pragma once

#include <memory>

#include "base/paths.h"
#include "checkpoints/choice.h"
#include "mirror/pod_mirror.h"
#include "support/memory_storage.h"

namespace trainingjob {

struct PowerCut {};

// A bucket as one pod reaches it. Each call first asks `works`, which can also throw, or let another pod act.
class ReachedBucket final : public checkpoints::Storage {
 public:
  ReachedBucket(MemoryStorage& bucket, MemoryStorage& disk) : bucket_(bucket), disk_(disk) {}

  std::optional<std::vector<checkpoints::Entry>> list(const std::string& folder) override {
    return answers() ? bucket_.list(folder) : std::nullopt;
  }
  std::optional<checkpoints::FileStatus> status(const std::string& path, Links links) override {
    return answers() ? bucket_.status(path, links) : std::nullopt;
  }
  std::unique_ptr<checkpoints::InputFile> open(const std::string& path) override {
    return bucket_.open(answers() ? path : "");
  }
  std::optional<std::uint64_t> freeBytes(const std::string& /*folder*/) override { return std::nullopt; }
  bool write(const std::string& path, std::string_view bytes) override {
    return answers() && bucket_.write(path, bytes);
  }
  bool link(const std::string& /*from*/, const std::string& /*to*/) override { return false; }
  bool copy(const std::string& from, const std::string& to, const std::function<bool()>& /*goesOn*/) override {
    if (!answers() || !at(from).files.contains(from)) return false;
    at(to).files[to] = std::make_shared<MemoryStorage::Inode>(*at(from).files.at(from));
    return true;
  }
  bool replace(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) override {
    return copy(from, to, goesOn);
  }
  bool move(const std::string& /*from*/, const std::string& /*to*/) override { return false; }
  void remove(const std::string& path) override {
    if (answers()) bucket_.remove(path);
  }
  void forEach(std::size_t count, const std::function<void(std::size_t)>& task) override {
    bucket_.forEach(count, task);
  }
  Duration uptime() const override { return 0s; }
  std::string takeError() override { return std::exchange(error_, ""); }

  std::function<bool()> works = [] { return true; };

 private:
  MemoryStorage& at(const std::string& path) { return isInBucket(path) ? bucket_ : disk_; }
  bool answers() {
    const bool result = works();
    if (!result) error_ = "the bucket does not answer";
    return result;
  }

  MemoryStorage& bucket_;
  MemoryStorage& disk_;
  std::string error_;
};

// The pods of a job with a store, whose script has each pod write a shard of every save, and the chief a marker.
class MirroredJob {
 public:
  static constexpr const char* kHome = "s3://bucket/job";

  struct Pod {
    explicit Pod(MemoryStorage& bucket) : home(bucket, disk), startedAt(bucket.now + 1s) {}

    MemoryStorage disk;
    ReachedBucket home;
    Time startedAt;
    std::optional<mirror::PodMirror> mirror;
  };

  MirroredJob(MemoryStorage& sharedBucket, int podCount, std::string jobUid = "uid")
      : bucket(sharedBucket), uid(std::move(jobUid)) {
    for (int rank = 0; rank < podCount; ++rank) pods.push_back(std::make_shared<Pod>(bucket));
  }

  static mirror::Layout layout() { return {kHome, "/ckpt", "/work"}; }
  Pod& chief() { return *pods.front(); }
  void losePod(int rank) { pods.at(rank) = std::make_shared<Pod>(bucket); }

  // Scans and chooses as the chief and the controller do, and has every pod restore. Returns the save's path.
  std::string start(const SaveMemory& memory = {}) {
    ++attempt;
    const mirror::Archive archive(chief().home, layout());
    ScanResult seen = archive.scan(archive.open(uid, attempt, memory).second, uid, memory);
    seen.attempt = attempt;
    choice =
        chooseSave(seen, {.dir = "/ckpt", .store = "s3://bucket", .existing = ExistingSaves::Resume}, {}, Time::max());
    const std::string given = choice.newest ? choice.newest->path : "";
    for (int rank = 0; rank < std::ssize(pods); ++rank) {
      Pod& pod = *pods[rank];
      const int count = static_cast<int>(pods.size());
      pod.mirror.emplace(pod.disk, mirror::Archive(pod.home, layout()),
                         mirror::Member{uid, attempt, rank, count, count, pod.startedAt});
      if (!pod.mirror->restore(given)) throw std::logic_error("the chief has not opened the folder");
      pod.mirror->beginAt(bucket.now + 1s);
    }
    return given;
  }

  void write(int rank, const std::string& path, const std::string& bytes) {
    pods.at(rank)->disk.now = bucket.now += 1s;
    pods.at(rank)->disk.put(path, bytes);
  }
  static std::string shardOf(const std::string& save, int rank) {
    return save + "/__" + std::to_string(rank) + "_0.distcp";
  }
  void save(const std::string& path, int step) {
    bucket.now += 1min;
    for (int rank = 0; rank < std::ssize(pods); ++rank)
      write(rank, shardOf(path, rank), "step " + std::to_string(step));
    write(0, path + "/.metadata", "pickle b.");
  }
  // The step of the save as that pod would load it. Empty unless all its shards are there, and agree.
  std::optional<int> load(int rank, const std::string& path) const {
    std::set<std::string> shards;
    for (int each = 0; each < std::ssize(pods); ++each) shards.insert(pods.at(rank)->disk.bytesOf(shardOf(path, each)));
    return shards.size() == 1 && shards.begin()->size() > 5 ? parseNumber<int>(shards.begin()->substr(5))
                                                            : std::nullopt;
  }

  // What the chief's watcher would make of that save.
  mirror::Occasion offer(const std::string& path, bool isLast = false) {
    checkpoints::Contents contents = checkpoints::listContents(chief().disk, {path, std::nullopt, true});
    checkpoints::examine(chief().disk, contents, {.allFiles = true});
    std::erase_if(contents.files,
                  [](const checkpoints::SavedFile& file) { return file.holdsState() && file.name != "__0_0.distcp"; });
    return {.save = path, .whole = contents, .isLast = isLast};
  }
  void send(int rank, const mirror::Occasion& occasion) {
    pods.at(rank)->mirror->prepare(occasion);
    pods.at(rank)->mirror->send();
  }
  std::optional<Checkpoint> round(const std::string& path, std::optional<Time> lastFiniteAt = std::nullopt) {
    send(0, offer(path));
    for (int rank = 1; rank < std::ssize(pods); ++rank) send(rank, {.save = path});
    auto arrived = chief().mirror->settle(std::nullopt, lastFiniteAt);
    chief().mirror->collect();
    return arrived;
  }
  void endAll() {
    for (int rank = 0; rank < std::ssize(pods); ++rank) send(rank, {.isLast = true});
  }

  // The names below the job's folder.
  std::vector<std::string> objects(bool hidden) const {
    std::vector<std::string> names;
    for (const auto& [path, inode] : bucket.files) {
      if (contains(path, mirror::kHiddenFolder) == hidden) names.push_back(path.substr(std::string(kHome).size() + 1));
    }
    return names;
  }

  MemoryStorage& bucket;
  std::string uid;
  std::vector<std::shared_ptr<Pod>> pods;
  int attempt = 0;
  SaveChoice choice;
};

}  // namespace trainingjob
