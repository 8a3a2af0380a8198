#include "supervisor/warm/compile_cache.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "api/timing.h"
#include "base/text.h"
#include "bundle/file_stream.h"
#include "checkpoints/listing.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestCache = std::uint64_t{1} << 30;
constexpr std::size_t kCacheBlock = 1 << 20;
// The room is for the user's saves.
constexpr std::uint64_t kFreeBytesForEachByte = 20;

std::string cachesIn(const std::string& jobFolder) { return jobFolder + "/.trainingjob-caches"; }

std::string readBlock(std::istream& file) {
  std::string block(kCacheBlock, '\0');
  block.resize(file.read(block.data(), std::ssize(block)).gcount());
  return block;
}

// A copy's name ends with this, so that one which is torn is known.
std::string digestOf(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string digest;
  for (std::string block; !(block = readBlock(file)).empty();) digest = shortHash(block.append(digest), 12);
  return digest;
}

// Compiled code fits only the processor and the GPU that it was made for.
std::string kindOfMachine() {
  static const RE2 kCpu(R"((?m)^((?:flags|Features)\s*:.*)$)"), kGpu(R"((Model:.*))");
  std::string cpu, gpu;
  RE2::PartialMatch(readSmallFile("/proc/cpuinfo"), kCpu, &cpu);
  std::error_code none;
  if (const fs::directory_iterator first("/proc/driver/nvidia/gpus", none); first != fs::directory_iterator())
    RE2::PartialMatch(readSmallFile(first->path() / "information"), kGpu, &gpu);
  return cpu + gpu;
}

// Removes the path when it goes.
std::shared_ptr<void> removalOf(const fs::path& path) {
  return {nullptr, [path](void*) {
            std::error_code ignored;
            fs::remove_all(path, ignored);
          }};
}

}  // namespace

CompileCache::CompileCache(fs::path parent, std::string prefix, const std::string& kind)
    : parent_(std::move(parent)),
      prefix_(std::move(prefix)),
      key_(shortHash(kind + (parent_ / prefix_).native(), 12)) {}

std::vector<CompileCache> CompileCache::usualOnes(const std::map<std::string, std::string>& variables,
                                                  const std::string& image) {
  const auto valueOf = [&](const char* name) { return variables.contains(name) ? variables.at(name) : ""; };
  const std::string kind = image + kindOfMachine();
  std::vector<CompileCache> caches;
  if (valueOf("TORCHINDUCTOR_CACHE_DIR").empty())
    caches.emplace_back(valueOf("TMPDIR").empty() ? "/tmp" : valueOf("TMPDIR"), "torchinductor_", kind);
  if ((valueOf("TRITON_CACHE_DIR") + valueOf("TRITON_HOME")).empty() && !valueOf("HOME").empty())
    caches.emplace_back(valueOf("HOME"), ".triton", kind);
  if ((valueOf("TORCH_EXTENSIONS_DIR") + valueOf("XDG_CACHE_HOME")).empty() && !valueOf("HOME").empty())
    caches.emplace_back(valueOf("HOME") + "/.cache", "torch_extensions", kind);
  if (valueOf(kJaxCacheVariable).empty())
    caches.emplace_back(fs::path(kJaxCache).parent_path(), fs::path(kJaxCache).filename(), kind);
  return caches;
}

void CompileCache::removeCopies(checkpoints::Storage& home, const std::string& jobFolder) {
  if (!home.list(cachesIn(jobFolder)).value_or(std::vector<checkpoints::Entry>()).empty())
    home.remove(cachesIn(jobFolder));
  home.takeError();
}

std::vector<fs::path> CompileCache::folders() const {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(parent_, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().native().starts_with(prefix_)) found.push_back(entry->path());
  }
  return found;
}

// A lock would be waited on for ever.
std::map<std::string, checkpoints::FileStatus> CompileCache::files() const {
  checkpoints::Disk disk;
  std::map<std::string, checkpoints::FileStatus> found;
  for (const fs::path& folder : folders()) found.merge(checkpoints::listFiles(disk, folder, {folder / "locks"}));
  std::erase_if(found, [](const auto& entry) { return entry.first.ends_with("lock"); });
  return found;
}

// The one with the most files first.
std::vector<std::string> CompileCache::copiesIn(checkpoints::Storage& home, const std::string& jobFolder) const {
  std::vector<std::string> paths;
  for (const auto& entry : home.list(cachesIn(jobFolder)).value_or(std::vector<checkpoints::Entry>())) {
    if (entry.name.starts_with(key_)) paths.push_back(cachesIn(jobFolder) + "/" + entry.name);
  }
  std::ranges::sort(paths, std::greater());
  return paths;
}

void CompileCache::removeLocks() const {
  checkpoints::Disk disk;
  struct stat root{}, own{};
  if (stat("/", &root) != 0 || stat(parent_.c_str(), &own) != 0 || own.st_dev != root.st_dev) return;
  for (const fs::path& folder : folders()) {
    for (const auto& [path, status] : checkpoints::listFiles(disk, folder)) {
      if (path.ends_with("/lock")) disk.remove(path);
    }
  }
}

// Each file appears whole, since the command may not have waited. An import may have made the cache's folder.
void CompileCache::unpack(const fs::path& packed) const {
  const fs::path unpacked = parent_ / ".trainingjob-cache";
  fs::remove_all(unpacked);
  const auto removal = removalOf(unpacked);
  std::ifstream file(packed, std::ios::binary);
  bundle::receiveFiles([&] { return readBlock(file); }, unpacked, [](bundle::Amount, bundle::Amount) {});
  for (const auto& [path, status] : CompileCache(unpacked, prefix_, "").files()) {
    const fs::path place = parent_ / fs::path(path).lexically_relative(unpacked);
    fs::create_directories(place.parent_path());
    if (!fs::exists(place)) fs::rename(path, place);
  }
}

void CompileCache::fetch(checkpoints::Storage& home, const std::string& jobFolder) {
  const fs::path packed = parent_ / ".trainingjob-cache.packed";
  const auto removal = removalOf(packed);
  try {
    for (const std::string& copy : files().empty() ? copiesIn(home, jobFolder) : std::vector<std::string>()) {
      std::error_code ignored;
      fs::create_directories(parent_, ignored);
      fs::remove(packed, ignored);
      if (home.copy(copy, packed, [] { return true; }) && copy.ends_with("-" + digestOf(packed))) {
        unpack(packed);
        break;
      }
      if (damaged_.empty()) damaged_ = copy;
    }
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the disk is full, or the compiler was first
  }
  home.takeError();
}

bool CompileCache::keep(checkpoints::Storage& home, const std::string& jobFolder, Time podStartedAt, Time now) {
  const auto present = files();
  std::vector<bundle::StreamedFile> streamed;
  std::uint64_t bytes = 0;
  for (const auto& [path, status] : present) {
    if (status.changed < podStartedAt || status.modified > now - kTimeToAnswer) return false;
    streamed.push_back({fs::path(path).lexically_relative(parent_), status.size, status.modified});
    bytes += status.size;
  }
  // Its files are named by their contents, so it changes by growing.
  if (present.size() <= filesKept_ || bytes > kLargestCache) return false;
  // The copy that this pod got, or made in an earlier attempt, may hold it all.
  const std::vector<std::string> earlier = copiesIn(home, jobFolder);
  const std::string stem = fmt::format("{}-{:09}-", key_, present.size());
  if (!earlier.empty() && earlier.front() != damaged_ && fs::path(earlier.front()).filename().native() >= stem) {
    filesKept_ = present.size();
    return true;
  }
  if (const auto free = home.freeBytes(jobFolder); free && bytes > *free / kFreeBytesForEachByte) return false;
  const fs::path packed = parent_ / ".trainingjob-cache.packed";
  const auto removal = removalOf(packed);
  try {
    checkpoints::Disk disk;
    std::ofstream file(packed, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    bundle::sendFiles(
        streamed,
        [&](std::size_t index, std::uint64_t offset) {
          return disk.open(parent_ / streamed[index].name)->read(offset, kCacheBlock);
        },
        [&](std::string_view piece) { file << piece; });
    file.close();
  } catch (const std::runtime_error&) {
    return false;
  }
  const std::string name = stem + std::to_string(now.time_since_epoch().count()) + "-" + digestOf(packed);
  if (home.copy(packed, cachesIn(jobFolder) + "/" + name, [] { return true; })) {
    filesKept_ = present.size();
    for (const std::string& copy : earlier) home.remove(copy);
  } else {
    home.remove(cachesIn(jobFolder) + "/" + name);
  }
  home.takeError();
  return filesKept_ == present.size();
}

}  // namespace trainingjob
