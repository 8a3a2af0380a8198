#pragma once

#include <atomic>
#include <mutex>

#include "checkpoints/storage.h"

namespace trainingjob::checkpoints {

// Runs a task for each index below `count`, on several threads once `isQuick` returns false.
void runAtOnce(
    std::size_t count, std::size_t mostAtOnce, const std::function<void(std::size_t)>& task,
    const std::function<bool()>& isQuick = [] { return false; });

// Storage that is a mounted file system. Thread-safe.
class Disk final : public Storage {
 public:
  std::optional<std::vector<Entry>> list(const std::string& folder) override;
  std::optional<FileStatus> status(const std::string& path, Links links) override;
  std::unique_ptr<InputFile> open(const std::string& path) override;
  std::optional<std::uint64_t> freeBytes(const std::string& folder) override;
  bool write(const std::string& path, std::string_view bytes) override;
  bool link(const std::string& from, const std::string& to) override;
  bool copy(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) override;
  bool move(const std::string& from, const std::string& to) override;
  void setDate(const std::string& path, Time date) override;
  void remove(const std::string& path) override;
  void forEach(std::size_t count, const std::function<void(std::size_t)>& task) override;
  Duration uptime() const override;
  void bypassCache(bool on) override { bypassesCache_ = on; }
  std::string takeError() override;
  Duration silence() const override;

  // Makes a call to the storage, so that silence() knows of it. It leaves errno as the call has set it.
  auto call(const auto& systemCall) {
    const auto startedAt = beginCall();
    auto result = systemCall();
    endCall(startedAt);
    return result;
  }

 private:
  class File;

  std::chrono::steady_clock::time_point beginCall();
  void endCall(std::chrono::steady_clock::time_point startedAt);
  auto callToRead(const std::string& path, const auto& systemCall);
  void makeParentOf(const std::string& path);
  bool transfer(int source, int target, const std::function<bool()>& goesOn);

  std::atomic<bool> bypassesCache_;
  std::atomic<int> waitingCalls_;
  std::atomic<Duration> answeredAt_;
  std::atomic<std::chrono::nanoseconds> usualCall_;  // a running mean of how long calls take
  std::mutex errorMutex_;
  std::string error_;
};

}  // namespace trainingjob::checkpoints
