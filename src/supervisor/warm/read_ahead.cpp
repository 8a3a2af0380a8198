#include "supervisor/warm/read_ahead.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/descriptor.h"

namespace trainingjob {
namespace {

namespace fs = std::filesystem;

// No command takes long enough to start for more to be of use, and more could push its libraries out of the cache.
constexpr std::uint64_t kMostReadAhead = std::uint64_t{8} << 30;
constexpr std::size_t kReadAheadBlock = 1 << 20;

// A mounted bucket drops what is cached of a file each time that it is opened.
bool startIsStillCached(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* start = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return false;
  unsigned char state = 0;
  mincore(start, 1, &state);
  munmap(start, 1);
  return (state & 1) != 0;
}

std::vector<fs::path> filesToRead(const fs::path& save) {
  std::error_code error;
  if (!fs::is_directory(save, error)) return {save};
  std::vector<fs::path> files;
  for (fs::directory_iterator entry(save, error), end; entry != end; entry.increment(error)) {
    if (isReadByAllRanks(entry->path().filename())) files.push_back(entry->path());
  }
  // The model comes before the optimizer, as trainers load them.
  std::ranges::sort(files);
  return files;
}

}  // namespace

bool isReadByAllRanks(const std::string& name) {
  static const RE2 kUnnumbered(R"(\D*(-\d+-of-\d+\.(safetensors|bin))?)");
  return RE2::FullMatch(name, kUnnumbered);
}

std::uint64_t readAhead(const std::string& save, const std::function<bool()>& isWanted) {
  std::vector<char> block(kReadAheadBlock);
  std::uint64_t total = 0;
  for (const fs::path& path : filesToRead(save)) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    for (ssize_t length = 0; (length = read(file.get(), block.data(), block.size())) > 0;) {
      const bool isFirstBlock = std::exchange(total, total + length) == 0;
      if (total >= kMostReadAhead || !isWanted() || (isFirstBlock && !startIsStillCached(path))) return total;
    }
  }
  return total;
}

}  // namespace trainingjob
