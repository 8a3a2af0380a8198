#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "api/enum_names.h"
#include "api/replica.h"
#include "base/times.h"

// Where a replica's processes are in their code, as its supervisor reports it and the controller keeps it.
namespace trainingjob {

inline constexpr std::size_t kMaxStacksOfAPod = 24;
inline constexpr std::size_t kMaxFramesBytes = 1500;
inline constexpr std::size_t kMaxPlaceBytes = 160;

enum class StackKind { Rank, DataWorker, Thread };
template <>
inline constexpr auto kNames<StackKind> = std::array{"Rank", "DataWorker", "Thread"};

// Stands for all of a pod's processes or threads that are alike.
struct ProcessStack {
  StackKind kind = StackKind::Rank;
  int count = 1;
  std::optional<int> rank;  // of the first of them, in its framework's group
  std::string place;        // in the user's code, such as "load_batch (data.py:41)"
  std::string waitsIn;      // such as "all_reduce", if it waits for its peers or its GPU
  bool stopped = false;     // by a signal or a debugger
  std::string frames;       // one on each line, the innermost first
};

struct StackReport {
  Time askedAt;
  std::vector<ProcessStack> stacks;
};

nlohmann::json stacksToJson(const StackReport& report);
// Empty when it is none. Cuts each part to its limit, and makes it printable.
std::optional<StackReport> stacksFromJson(const nlohmann::json& json);

// The answers to the latest request. Thousands of ranks have the same frames, which are kept once.
class StackCollection {
 public:
  struct Entry {
    ProcessStack stack;  // without its frames
    std::uint64_t digest = 0;
  };

  void add(Replica replica, StackReport report);
  // Null unless the replica has answered the request of that time.
  const std::vector<Entry>* answerOf(Replica replica, Time askedAt) const;
  // Only the place, past a limit on how many different ones are kept.
  const std::string& framesOf(const Entry& entry) const;

 private:
  Time askedAt_;
  std::map<Replica, std::vector<Entry>> answers_;
  std::map<std::uint64_t, std::string> frames_;
};

}  // namespace trainingjob
