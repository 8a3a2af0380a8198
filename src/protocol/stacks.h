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
  std::string deadEnd;      // why nothing in its pod can end its wait, if that is proven
};

struct StackReport {
  Time askedAt;
  std::vector<ProcessStack> stacks;
};

nlohmann::json stacksToJson(const StackReport& report);
// Empty when it is none. Cuts each part to its limit, and makes it printable.
std::optional<StackReport> stacksFromJson(const nlohmann::json& json);

struct StackRequest {
  Time askedAt;
  std::string fromUser;  // the job's annotation at that time
  // Nobody waits for it, so it is not worth the small risk of reading a process that holds the GIL.
  bool isRoutine = false;
};

// The latest request, and each replica's last answer. Thousands of ranks have the same frames, which are kept once.
class StackCollection {
 public:
  struct Entry {
    ProcessStack stack;  // without its frames
    std::uint64_t digest = 0;
  };

  void ask(StackRequest request);
  const std::optional<StackRequest>& request() const { return request_; }
  // Whether the replica has yet to answer that request.
  bool awaits(Replica replica) const;

  void add(Replica replica, StackReport report);
  // Null unless the replica has answered a request that was made at that time or later.
  const std::vector<Entry>* answerOf(Replica replica, Time since) const;
  // Only the place, past a limit on how many different ones are kept.
  const std::string& framesOf(const Entry& entry) const;

 private:
  struct Answer {
    Time askedAt;
    std::vector<Entry> entries;
    int ranks = 0;
  };

  std::optional<StackRequest> request_;
  std::map<Replica, Answer> answers_;
  std::map<std::uint64_t, std::string> frames_;
};

}  // namespace trainingjob
