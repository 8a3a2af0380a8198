#pragma once

#include <optional>
#include <string>

// The mark by which an attempt shuts earlier ones out of the checkpoint folder. A job's first fence is the hidden
// folder .trainingjob-fence-UID-1, its second is -2, and so on. Each holds a file whose name is the attempt's number.
// So nothing is rewritten, and a reader knows where the next fence will be. Every call can hang, as the storage can.
namespace trainingjob {

class Fence {
 public:
  Fence(std::string folder, const std::string& jobUid)
      : folder_(std::move(folder)), name_(".trainingjob-fence-" + jobUid) {}

  // Returns what went wrong, or nothing.
  std::string raise(int attempt) const;

  // The last attempt that has raised it, or 0 if none has. Empty if the storage gives an error that says neither.
  // To get past a mount's cache, it may make an empty hidden folder for a moment.
  std::optional<int> read() const;
  // Makes nothing, and so may miss a fence.
  int glance() const;

 private:
  struct Marks {
    int attempt = 0;
    std::string nextFolder;
  };

  // Leaves errno set if it has no result.
  std::optional<Marks> findMarks(bool bypassesCache) const;

  std::string folder_;
  std::string name_;
};

}  // namespace trainingjob
