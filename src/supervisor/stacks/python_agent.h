#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "api/enum_names.h"
#include "base/times.h"

namespace trainingjob {

// What a process's main thread was last seen doing.
enum class Activity {
  Works,      // or is blocked on something that is not known
  Waits,      // for its peers
  AwaitsGpu,  // which may be waiting for them, or working
  Sleeps,     // for a time of its own choosing
  Transfers,  // on a socket
};
template <>
inline constexpr auto kNames<Activity> = std::array{"Works", "Waits", "AwaitsGpu", "Sleeps", "Transfers"};

struct AgentState {
  pid_t thread = 0;
  std::optional<int> rank;  // in PyTorch's default group
  Duration sampled{};       // in all
  Duration waited{};
  Duration unmoved{};
  Activity activity = Activity::Works;
  std::string call;        // that it waits in
  bool canSave = false;    // its trainer saves when asked
  bool takesStop = false;  // its trainer is asked in place of getting SIGTERM

  bool waits() const { return activity == Activity::Waits || activity == Activity::AwaitsGpu; }
};

// The supervisor's end of the thread that sitecustomize.py runs in a Python process. No call blocks, and none can
// harm the process: signals go to that thread alone, and only while the process shows that it is there.
class PythonAgent {
 public:
  // Empty when the process has none.
  static std::optional<PythonAgent> find(pid_t pid);

  // Empty once the agent has gone.
  std::optional<AgentState> state() const;
  void keepSampling() const;
  // trainers.py says how these work. Each returns whether the process could be asked.
  bool askToSave() const;
  bool askToStop() const;

  // The second needs no GIL, and is safe only while no Python code can run. Each returns whether it could be asked.
  bool askForDump() const;
  bool askForDumpWithoutGil() const;
  // In faulthandler's format. The first kind ends with the line "End".
  std::string dump() const;

 private:
  explicit PythonAgent(pid_t pid) : pid_(pid) {}
  // The path by which it can be opened, or empty if the process no longer has that file.
  std::string pathOf(const std::string& purpose, const std::string& descriptor) const;
  bool signalAgent(int signal) const;

  pid_t pid_;
  std::string stateDescriptor_;
  std::string stacksDescriptor_;
};

}  // namespace trainingjob
