#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace trainingjob::kube {

// A program whose output we read. It shares our standard error, and is killed when this object ends.
class ChildProcess {
 public:
  struct Command {
    std::vector<std::string> words;                // the first is looked up in PATH; no shell reads them
    std::map<std::string, std::string> variables;  // beside those that this process was given
    bool sharesInput = false;
    bool sharesOutput = false;                      // read() then only waits for its end
    std::optional<std::chrono::seconds> timeLimit;  // for its whole life
    std::function<void()> beforeWaiting;            // for output, and again after a signal; it may throw
  };

  struct TimedOut : std::runtime_error {
    using runtime_error::runtime_error;
  };

  // Throws std::system_error when the program cannot be started.
  explicit ChildProcess(Command command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t id() const { return pid_; }
  // All three block, and throw TimedOut. Bytes and lines are empty at the end of the output.
  std::string read();
  std::optional<std::string> readLine();
  // The exit code, or 128 plus the signal. Call it once.
  int wait();

 private:
  // For poll(): -1 without a limit.
  int millisecondsLeft() const;
  // Adds to unread_. False at the end of the output.
  bool readMore();

  pid_t pid_ = 0;
  int output_ = -1;
  std::string unread_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::function<void()> beforeWaiting_;
};

// Returns only by throwing std::system_error.
[[noreturn]] void replaceThisProcess(std::vector<std::string> words);

}  // namespace trainingjob::kube
