#pragma once

#include <mutex>

#include "supervisor/options.h"
#include "supervisor/shared_state.h"
#include "supervisor/warm/compile_cache.h"

namespace trainingjob {

// Brings the compilers' caches to a pod that has none, and has the chief keep copies of its own. Never destroyed.
class CacheCarrier {
 public:
  CacheCarrier(const SupervisorOptions& options, const SharedState& shared);

  // Starts the thread, which closes `fetched` when the command need not wait for it any longer.
  void start(Descriptor fetched, bool resumes);
  // Call it when the command has succeeded.
  void removeCopies();

 private:
  void fetchAll();
  void keepAll();

  const SupervisorOptions& options_;
  const SharedState& shared_;
  std::string folder_;
  bool isChief_ = false;
  std::vector<CompileCache> caches_;
  std::timed_mutex keeping_;
  std::atomic<bool> mayHaveCopies_ = false;
  std::atomic<bool> isOver_ = false;
};

}  // namespace trainingjob
