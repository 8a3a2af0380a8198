#pragma once

#include <filesystem>
#include <map>

#include "checkpoints/disk.h"

namespace trainingjob {

// JAX keeps no cache unless it is given a folder.
inline constexpr const char* kJaxCacheVariable = "JAX_COMPILATION_CACHE_DIR";
inline constexpr const char* kJaxCache = "/tmp/trainingjob-jax";

// A compiler's cache on the pod's own disk, of which the chief keeps a copy in the job's folder for new pods. Ranks
// that compile into one shared folder crash each other. Every call blocks, and none fails: the compiler then does its
// work.
class CompileCache {
 public:
  // The cache is what lies in `parent` under names that begin with `prefix`. `kind` says whose copies it can use.
  CompileCache(std::filesystem::path parent, std::string prefix, const std::string& kind);

  // Those of Inductor, Triton, PyTorch's extensions and JAX, unless the container's variables put them elsewhere.
  static std::vector<CompileCache> usualOnes(const std::map<std::string, std::string>& variables,
                                             const std::string& image);
  static void removeCopies(checkpoints::Storage& home, const std::string& jobFolder);

  // Removes what a killed build has left, on which the next would wait for ever. Only for a cache on the pod's own
  // disk.
  void removeLocks() const;
  // Does nothing where the pod's cache has files already.
  void fetch(checkpoints::Storage& home, const std::string& jobFolder);
  // Does nothing unless the cache has changed, and has been still for a moment since, nor where it came with the image.
  // Returns whether it made a copy.
  bool keep(checkpoints::Storage& home, const std::string& jobFolder, Time podStartedAt, Time now);

 private:
  std::vector<std::filesystem::path> folders() const;
  std::map<std::string, checkpoints::FileStatus> files() const;
  std::vector<std::string> copiesIn(checkpoints::Storage& home, const std::string& jobFolder) const;
  void unpack(const std::filesystem::path& packed) const;

  std::filesystem::path parent_;
  std::string prefix_;
  std::string key_;
  std::string damaged_;  // a copy that could not be fetched
  std::size_t filesKept_ = 0;
};

}  // namespace trainingjob
