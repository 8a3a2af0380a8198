#pragma once

#include <mutex>
#include <semaphore>
#include <set>

#include "base/json.h"
#include "checkpoints/storage.h"
#include "net/http.h"

namespace trainingjob {

// Storage whose paths are the URIs of objects. Either end of a copy may also be a local path. A write does replace an
// object. Thread-safe, and every call ends by itself.
class Bucket final : public checkpoints::Storage {
 public:
  std::optional<std::vector<checkpoints::Entry>> list(const std::string& folder) override;
  std::optional<checkpoints::FileStatus> status(const std::string& path, Links links) override;
  std::unique_ptr<checkpoints::InputFile> open(const std::string& path) override;
  std::optional<std::uint64_t> freeBytes(const std::string& /*folder*/) override { return std::nullopt; }
  bool write(const std::string& path, std::string_view bytes) override;
  bool link(const std::string& /*from*/, const std::string& /*to*/) override { return false; }
  bool copy(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) override;
  bool replace(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) override {
    return copy(from, to, goesOn);
  }
  bool move(const std::string& /*from*/, const std::string& /*to*/) override { return false; }
  void remove(const std::string& path) override;
  void forEach(std::size_t count, const std::function<void(std::size_t)>& task) override;
  Duration uptime() const override;
  std::string takeError() override;
  Duration silence() const override;

 private:
  class File;

  // For a call that takes no longer on a large object.
  net::Response ask(net::Request request);
  // Returns whether it worked, and otherwise notes the error.
  bool check(const net::Response& answer, const std::string& path, const char* action);

  // As many as rclone makes by default, since each holds some 20 MB of the training container's memory.
  std::counting_semaphore<> transfers_{4};
  mutable std::mutex mutex_;
  std::multiset<Duration> askedAt_;  // of the questions that are open
  std::string error_;
};

// Returns a Bucket for a bucket's URI, and otherwise a Disk.
std::unique_ptr<checkpoints::Storage> storageAt(const std::string& path);

}  // namespace trainingjob
